import gzip

import pytest

from swarmstudio.engine.spec import HttpTool
from swarmstudio.tools.supplies import Supplies
from swarmstudio.tools.web import fetch
from tests.tools.calling import call, failure

WITH_KEY = {"X-Key": "{secret.KEY}"}


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "inside.test"])
async def test_loopback_is_refused_whatever_it_is_called(website, host):
    url = website.url(host=host)
    assert "An admin can add it to the allowed hosts" in await failure(HttpTool(url=url))
    assert "An admin can add it to the allowed hosts" in await failure("read_web_page", {"url": url})
    assert website.requests == []


@pytest.mark.parametrize("host", ["127.1", "2130706433"])
async def test_other_spellings_of_loopback_are_refused(website, host):
    assert host in await failure("read_web_page", {"url": website.url(host=host)})
    assert website.requests == []


async def test_public_address_needs_no_permission(website, monkeypatch):
    monkeypatch.setattr(fetch, "is_public", lambda address: address == "127.0.0.1")
    assert await call(HttpTool(url=website.url()), {}, Supplies()) == "ok"


async def test_allowed_port_opens_no_other(website):
    def allowing(port):
        return Supplies(allowed_hosts=frozenset({f"api.test:{port}"}))

    assert "allowed hosts" in await failure(HttpTool(url=website.url()), {}, allowing(website.port + 1))
    assert await call(HttpTool(url=website.url()), {}, allowing(website.port)) == "ok"


async def test_redirect_is_held_to_the_address_rules(website):
    website.serve("/", status=302, Location=website.url("/private", host="inside.test"))
    assert "inside.test" in await failure(HttpTool(url=website.url()))
    assert [request.target for request in website.requests] == ["/"]


@pytest.mark.parametrize(("host", "sent"), [("api.test", True), ("other.test", False)])
async def test_headers_follow_a_redirect_only_on_their_own_host(website, host, sent):
    website.serve("/", status=302, Location=website.url("/next", host=host))
    assert await call(HttpTool(url=website.url(), headers=WITH_KEY)) == "ok"
    assert ("X-Key" in website.requests[1].headers) is sent


async def test_body_with_a_secret_follows_no_redirect_to_another_host(website):
    website.serve("/", status=307, Location=website.url("/next", host="other.test"))
    assert "secret to another host" in await failure(HttpTool(method="POST", url=website.url(), body=WITH_KEY))
    assert len(website.requests) == 1


async def test_query_with_a_secret_follows_no_redirect_to_another_host(website):
    tool = HttpTool(url=website.url("/?key={secret.KEY}"))
    await call(tool)
    website.serve("/", status=301, Location=website.url(website.requests.pop().target, host="other.test"))
    assert "secret to another host" in await failure(tool)
    assert len(website.requests) == 1


@pytest.mark.parametrize(("status", "method", "body"), [(302, "GET", ""), (303, "GET", ""), (307, "POST", "hello")])
async def test_redirect_of_a_post(website, status, method, body):
    website.serve("/", status=status, Location="/next")
    await call(HttpTool(method="POST", url=website.url(), body="hello"))
    assert (website.requests[1].method, website.requests[1].body) == (method, body)


async def test_redirect_loop_ends(website):
    website.serve("/", status=302, Location="/")
    assert "more than 10 times" in await failure(HttpTool(url=website.url()))


async def test_only_web_addresses_are_followed(website, tmp_path):
    website.serve("/", status=302, Location=tmp_path.as_uri())
    for url in (tmp_path.as_uri(), website.url(), "not an address"):
        assert "not a web address" in await failure("read_web_page", {"url": url})


async def test_no_ambient_proxy_is_used(website, monkeypatch):
    monkeypatch.setenv("http_proxy", website.url(host="127.0.0.1"))
    monkeypatch.setenv("no_proxy", "")
    await call(HttpTool(url=website.url("/direct")))
    assert website.requests[0].target == "/direct"


async def test_request_is_not_sent_again_when_the_connection_drops(website):
    website.serve("/", lambda request: None)
    assert "failed" in await failure(HttpTool(method="DELETE", url=website.url()))
    assert len(website.requests) == 1


async def test_size_limit_holds_for_what_a_response_unpacks_to(website):
    website.serve("/", gzip.compress(bytes(20_000_000)), Content_Encoding="gzip")
    assert await failure(HttpTool(url=website.url())) == "The response is larger than the limit of 1 MB. Ask for less."


async def test_name_that_does_not_resolve_is_named(website):
    assert "nowhere.invalid" in await failure(HttpTool(url="http://nowhere.invalid/"))
