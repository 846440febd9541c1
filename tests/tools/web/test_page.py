import pytest

from swarmstudio import bounded
from swarmstudio.tools.web import page
from tests.support.documents import PICTURE, pdf
from tests.tools.calling import call, failure

PAGE = """<!doctype html><html><head><title>Tea &amp; more</title><style>p {color: red}</style></head>
<body><nav><a href="/">Home</a></nav><script>track()</script>
<h1>Green tea</h1>
<p>Steep   for two_minutes.<!-- a comment --> See <a href="/black">black tea</a> or <a href="#top">the top</a>.</p>
<p hidden>Unseen</p><p><img src="data:image/png;base64,AAAA" alt="A cup"></p>
<ul><li>Sencha</li><li>龙井</li></ul><footer>Legal</footer></body></html>"""


@pytest.fixture
def read(website):
    def serve_and_read(content, content_type="text/html", status=200, outcome=call):
        website.serve("/", content, status, Content_Type=content_type)
        return outcome("read_web_page", {"url": website.url()})

    return serve_and_read


async def test_page_becomes_readable_text(read, website):
    assert await read(PAGE, "text/html; charset=utf-8") == (
        "Title: Tea & more\n\n# Green tea\n\n"
        f"Steep for two_minutes. See [black tea]({website.url('/black')}) or the top.\n\nA cup\n\n- Sencha\n- 龙井"
    )


async def test_main_content_is_read_alone_where_the_page_marks_it(read):
    assert await read("<div>Cookies?</div><main><p>The story.</p></main>") == "The story."


async def test_charset_in_the_page_itself_is_used(read):
    assert await read('<meta charset="gbk"><p>龙井茶</p>'.encode("gbk")) == "龙井茶"


async def test_page_may_be_larger_than_its_text(read):
    assert await read(f"<script>{'x' * 2_000_000}</script><p>Short.</p>") == "Short."


@pytest.mark.parametrize("tag", ["p", "div", "font"])
async def test_page_with_unclosed_tags_is_read(read, tag):
    assert (await read(f"<{tag}>Line " * 1500)).count("Line") == 1500


async def test_page_without_text_says_so(read):
    assert "may need JavaScript" in await read("<script>draw()</script>")


async def test_json_is_returned_as_it_is(read):
    assert await read('{"a": "<b>"}', "application/json") == '{"a": "<b>"}'


async def test_file_that_is_not_text_is_refused(read):
    assert "application/pdf" in await read(b"%PDF", "application/pdf", outcome=failure)


async def test_missing_page_is_an_error(read):
    assert await read("<p>Gone</p>", status=404, outcome=failure) == "The page answered HTTP 404 Not Found."


async def test_page_that_takes_too_long_to_read_is_an_error(read, monkeypatch):
    monkeypatch.setattr(page, "BUDGET", bounded.Budget(0.05))
    assert "Reading the page took more than 0.05 s" in await read("<p><b>word</b></p>" * 100_000, outcome=failure)


async def test_pdf_is_read_whatever_type_it_is_served_as(read):
    assert await read(pdf("One", "Two"), "application/octet-stream") == "[Page 1]\nOne\n\n[Page 2]\nTwo"
    assert "It is scanned" in await read(pdf(PICTURE), "application/pdf", outcome=failure)
