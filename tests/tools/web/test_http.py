import json
from dataclasses import replace
from urllib.parse import parse_qs, unquote, urlsplit
from xml.etree import ElementTree

import pytest

from swarmstudio.engine.spec import HttpTool
from tests.tools.calling import KEY, SUPPLIES, call, failure, taking

AWKWARD = 'a/b?c=d&e#f %41+"\\ <上海> {secret.KEY} {n}'
FORM = "application/x-www-form-urlencoded"


@pytest.fixture
def send(website):
    async def request(path="/", arguments=None, **definition):
        tool = HttpTool(url=website.url(path), parameters=taking("q", "n"), **definition)
        await call(tool, {"q": AWKWARD} if arguments is None else arguments)
        return website.requests[-1]

    return request


async def test_value_stays_one_path_segment(send):
    _, first, second, third = (await send("/our items/{q}/x")).target.split("/")
    assert (first, unquote(second), third) == ("our%20items", AWKWARD, "x")


@pytest.mark.parametrize("value", ["..", ".", ""])
async def test_value_cannot_step_to_another_path(website, value):
    assert "cannot be empty" in await failure(HttpTool(url=website.url("/items/{q}/x")), {"q": value})
    assert website.requests == []


async def test_value_stays_one_query_value(send):
    query = urlsplit((await send("/?q={q}&n={n}&key={secret.KEY}&typed=a%2Fb")).target).query
    assert parse_qs(query, keep_blank_values=True) == {"q": [AWKWARD], "key": [KEY], "typed": ["a/b"]}


async def test_value_stays_in_its_header(send):
    headers = {"X-Note": "{q}", "X-Absent": "{n}", "Cookie": "note={q}; mode=a"}
    received = await send(arguments={"q": "a; mode=b\r\nX-Extra: 1"}, headers=headers)
    assert received.headers["X-Note"] == "a; mode=b%0D%0AX-Extra: 1"
    assert [cookie.partition("=")[0] for cookie in received.headers["Cookie"].split("; ")] == ["note", "mode"]
    assert not {"X-Extra", "X-Absent"} & set(received.headers)


async def test_mapping_body_is_json_and_keeps_types(send):
    body = {"q": "{q}", "deep": [{"n": "{n}", "text": "{n} of {other}"}], "key": "{secret.KEY}", "set": 1}
    received = await send(arguments={"q": AWKWARD, "n": 2}, method="post", body=body)
    assert (received.method, received.headers["Content-Type"]) == ("POST", "application/json")
    assert json.loads(received.body) == {"q": AWKWARD, "deep": [{"n": 2, "text": "2 of {other}"}], "key": KEY, "set": 1}


async def test_parameter_that_is_left_out_leaves_the_body(send):
    assert json.loads((await send(method="POST", body={"q": "{q}", "n": "{n}"})).body) == {"q": AWKWARD}


async def test_json_written_as_text_is_escaped_inside_and_outside_quotes(send):
    received = await send(method="POST", body='{"in": "say \\"{q}\\"", "bare": {q}, "n": {n}}')
    assert received.headers["Content-Type"] == "application/json"
    assert json.loads(received.body) == {"in": f'say "{AWKWARD}"', "bare": AWKWARD, "n": None}


@pytest.mark.parametrize(
    ("body", "headers"),
    [({"q": "{q}", "key": "{secret.KEY}"}, {"content-type": FORM}), ("q={q}&key={secret.KEY}", {})],
)
async def test_form_body(send, body, headers):
    received = await send(method="POST", body=body, headers=headers)
    assert received.headers.get_all("Content-Type") == [FORM]
    assert parse_qs(received.body) == {"q": [AWKWARD], "key": [KEY]}


async def test_xml_body(send):
    received = await send(method="POST", body='<a b="{q}">{q}</a>', headers={"Content-Type": "text/xml"})
    element = ElementTree.fromstring(received.body)
    assert (element.text, element.get("b")) == (AWKWARD, AWKWARD)


@pytest.mark.parametrize("template", ["{q}", "[urgent] {q}"])
async def test_text_body_is_sent_as_it_is(send, template):
    assert (await send(method="POST", body=template)).body == template.replace("{q}", AWKWARD)


async def test_argument_cannot_stand_in_for_a_secret(website):
    await call(HttpTool(url=website.url("/?key={secret.KEY}")), {"secret.KEY": "chosen"})
    assert parse_qs(urlsplit(website.requests[0].target).query) == {"key": [KEY]}


@pytest.mark.parametrize("url", ["{q}", "http://{q}/", "http://api.test{q}", "http://api.test:{q}/", "{q}://api.test/"])
async def test_parameter_cannot_set_the_host(website, url):
    assert "spell out its scheme and host" in await failure(HttpTool(url=url), {"q": website.url()})
    assert website.requests == []


async def test_parameter_cannot_set_the_host_header(website):
    assert "Host header" in await failure(HttpTool(url=website.url(), headers={"Host": "{q}"}), {"q": "other.test"})


@pytest.mark.parametrize(
    ("host", "name", "supplies", "cause"),
    [
        ("other.test", "KEY", SUPPLIES, "KEY is for api.test"),
        ("api.test", "OTHER", SUPPLIES, "no secret called OTHER"),
        ("api.test", "KEY", replace(SUPPLIES, consented=False), "have not agreed"),
    ],
)
async def test_request_whose_secret_may_not_go_is_not_made(website, host, name, supplies, cause):
    tool = HttpTool(url=website.url(host=host), headers={"X-Key": f"{{secret.{name}}}"})
    assert cause in await failure(tool, {}, supplies)
    assert website.requests == []


@pytest.mark.parametrize(("status", "outcome"), [(200, call), (401, failure)])
async def test_echoed_secret_is_redacted(website, status, outcome):
    website.serve("/", lambda request: f"{request.target} {request.body}", status)
    tool = HttpTool(method="POST", url=website.url("/?key={secret.KEY}"), body={"key": "{secret.KEY}"})
    assert (await outcome(tool)).endswith('/?key=[secret KEY] {"key": "[secret KEY]"}')


async def test_error_status_comes_with_the_servers_words(website):
    website.serve("/", "No such order.", 404)
    assert await failure(HttpTool(url=website.url())) == "HTTP 404 Not Found\nNo such order."


async def test_empty_answer_says_its_status(website):
    website.serve("/", status=204)
    assert await call(HttpTool(url=website.url())) == "HTTP 204 No Content"


async def test_answer_is_read_in_its_charset(website):
    website.serve("/", "上海".encode("gbk"), Content_Type="text/plain; charset=gbk")
    assert await call(HttpTool(url=website.url())) == "上海"
