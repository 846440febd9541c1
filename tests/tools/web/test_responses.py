"""A response reaches the model as a person would see it."""

import json
import random

import pytest

from swarmstudio.engine.spec import HttpTool, PythonTool
from tests.tools.calling import call, failure, taking

NOISE = random.Random(0).randbytes(50_000)


async def test_a_list_in_a_query_is_a_pair_for_each_item(website):
    tool = HttpTool(url=website.url("/find?tag={tags}&size={sizes}&page=1"), parameters=taking("tags", "sizes"))
    await call(tool, {"tags": ["a&b", "{sizes}", 3], "sizes": []})
    assert website.requests[0].target == "/find?tag=a%26b&tag=%7Bsizes%7D&tag=3&page=1"


@pytest.mark.parametrize(
    ("content_type", "text", "encoding"),
    [
        ("text/plain; charset=gb2312", "朱镕基", "gbk"),
        ("text/csv; charset=Windows-31J", "①,髙橋", "cp932"),
        ("application/xml", '<?xml version="1.0" encoding="windows-1251"?><a>Чай</a>', "cp1251"),
        ("text/html", '<meta charset="Shift_JIS">緑茶', "shift_jis"),
        ("text/plain; charset=iso-8859-1", "5 € “net”", "cp1252"),
        ("text/plain", "Grüße aus Köln", "utf-16"),
        ("text/plain; charset=no-such-thing", "Grüße", "utf-8"),
        ("application/octet-stream", "key: värde", "utf-8"),
    ],
)
async def test_text_is_read_in_its_encoding(website, content_type, text, encoding):
    website.serve("/", text.encode(encoding), Content_Type=content_type)
    assert await call(HttpTool(url=website.url())) == text
    assert (await call("read_web_page", {"url": website.url()})).endswith(text[-2:])


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("application/pdf", b"%PDF-1.4 all in ASCII"),
        ("application/octet-stream", NOISE),
        ("text/plain", NOISE),
        ("video/mp4", NOISE * 40),
    ],
    ids=["pdf", "unnamed", "mislabelled", "past the limit"],
)
async def test_what_is_not_text_is_a_line_with_its_type_and_size(website, content_type, body):
    website.serve("/", body, Content_Type=content_type, Content_Length=str(len(body)))
    line = f"[{content_type}, {len(body):,} bytes: not text, so it is left out]"
    assert await call(HttpTool(url=website.url())) == line
    damaged = "The PDF cannot be read. It is damaged, or is not a PDF."
    assert await failure("read_web_page", {"url": website.url()}) == (damaged if "pdf" in content_type else line)


async def test_json_is_readable_in_any_script_and_means_the_same(website):
    value = {"city": "上海 🍵", "path": "C:\\u0041", "quote": '"\n\u2028', "half": "\ud800"}
    website.serve("/", json.dumps(value))
    website.serve("/lines", f"{json.dumps(['茶'])}\n{json.dumps(['чай'])}\n")
    website.serve("/prose", "[1] Write \\u00e9 for it.")
    website.serve("/error", json.dumps({"error": "库存不足"}), status=409)
    text = await call(HttpTool(url=website.url()))
    assert "上海 🍵" in text and json.loads(text) == value
    assert await call(HttpTool(url=website.url("/lines"))) == '["茶"]\n["чай"]\n'
    assert await call(HttpTool(url=website.url("/prose"))) == "[1] Write \\u00e9 for it."
    assert "库存不足" in await failure(HttpTool(url=website.url("/error")))
    assert await call(PythonTool(code="import json\njson.dumps({'tea': '茶'})")) == '{"tea": "茶"}'
