"""Every client that leaves the studio, against a loopback TLS server with a certificate authority of its own."""

import ssl

import aiohttp.connector
import pytest
import trustme

from swarmstudio.engine.spec import HttpTool, McpTool
from swarmstudio.providers import Endpoint
from swarmstudio.providers.registry import server_at
from swarmstudio.providers.server import Unreachable
from swarmstudio.tools.supplies import HttpServer, Supplies
from tests.support.website import Website
from tests.tools.calling import KEY, call, failure

WITH_KEY = {"X-Key": "{secret.KEY}"}


@pytest.fixture
def authority():
    return trustme.CA()


@pytest.fixture
def secure(website, authority, monkeypatch):
    """Its certificate is for api.test and 127.0.0.1 alone."""
    monkeypatch.setenv("no_proxy", "*")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("api.test", "127.0.0.1").configure_cert(context)
    with Website(context).running() as server:
        yield server


@pytest.fixture
def trusted(secure, authority, monkeypatch, tmp_path):
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    # aiohttp reads the variable once, when it is imported.
    monkeypatch.setattr(aiohttp.connector, "_SSL_CONTEXT_VERIFIED", aiohttp.connector._make_ssl_context(True))
    return secure


async def test_tools_reach_a_server_whose_authority_is_trusted(trusted):
    assert await call(HttpTool(url=trusted.url(), headers=WITH_KEY)) == "ok"
    assert await call("read_web_page", {"url": trusted.url()}) == "ok"
    assert trusted.requests[0].headers["X-Key"].encode("latin-1").decode() == KEY


async def test_tool_sends_nothing_to_an_unknown_authority(secure):
    assert "certificate verify failed" in await failure(HttpTool(url=secure.url(), headers=WITH_KEY))
    assert secure.requests == []


async def test_tool_sends_nothing_under_another_hosts_certificate(trusted):
    assert "Hostname mismatch" in await failure(HttpTool(url=trusted.url(host="other.test")))
    assert trusted.requests == []


async def test_address_rules_hold_for_https(trusted):
    assert "allowed hosts" in await failure(HttpTool(url=trusted.url()), {}, Supplies())
    assert trusted.requests == []


async def test_secret_does_not_follow_a_redirect_down_to_http(trusted, website):
    trusted.serve("/", status=302, Location=website.url())
    assert await call(HttpTool(url=trusted.url(), headers=WITH_KEY)) == "ok"
    assert "X-Key" not in website.requests[0].headers


async def test_mcp_server_is_held_to_the_same_authorities(trusted, monkeypatch):
    supplies = Supplies(servers={"files": HttpServer(trusted.url("/mcp"), {})})
    await failure(McpTool(server="files"), {}, supplies)  # it is reached, and is no MCP server
    assert trusted.requests[0].target == "/mcp"

    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificate verify failed" in await failure(McpTool(server="files"), {}, supplies)


@pytest.mark.parametrize("host", ["api.test", "127.0.0.1"])
@pytest.mark.parametrize("provider", ["openai", "ollama"])
async def test_model_server_gets_its_key_only_under_its_own_certificate(trusted, provider, host):
    trusted.serve("/models", '{"data": [{"id": "small"}]}', Content_Type="application/json")
    trusted.serve("/api/tags", '{"models": [{"model": "small"}]}', Content_Type="application/json")

    with pytest.raises(Unreachable, match="Hostname mismatch"):
        await server_at(Endpoint("mock", provider, trusted.url("", "other.test"), "the-key")).models()
    assert await server_at(Endpoint("mock", provider, trusted.url("", host), "the-key")).models() == ["small"]
    assert [request.headers["Authorization"] for request in trusted.requests] == ["Bearer the-key"]
