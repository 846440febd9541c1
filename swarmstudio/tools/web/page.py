"""The built-in `read_web_page`: a page as Markdown, without its scripts, styles and navigation."""

import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from markdownify import ATX, MarkdownConverter

from swarmstudio import bounded
from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Function, ToolError
from swarmstudio.tools.kind import Kind
from swarmstudio.tools.web.fetch import WebRequest, fetch, web_url
from swarmstudio.tools.web.response import Response

# More than a result may hold, because most of a page is markup.
MAX_PAGE_BYTES = 5_000_000
BUDGET = bounded.Budget(seconds=20, megabytes=1000)

_UNREAD = "script, style, noscript, template, svg, iframe, nav, title, body > footer, [hidden], [role=navigation]"
_DEEPEST = 100
_ACCEPT = {"Accept": "text/html, application/xhtml+xml, text/*;q=0.9, */*;q=0.5"}

_parsers = bounded.ProcessPool(4)


class ReadWebPage(Kind[None]):
    async def functions(self, name: str, tool: None) -> Sequence[Function]:
        url = {"type": "string", "description": "The page's whole address, beginning with https:// or http://."}
        parameters = {"type": "object", "properties": {"url": url}, "required": ["url"]}
        return [Function(name, "Reads a web page and returns its text and links.", parameters, repeatable=True)]

    async def call(self, tool: None, function: str, arguments: Json) -> str:
        response = await fetch(
            WebRequest("GET", web_url(arguments["url"].strip()), _ACCEPT), self.supplies, MAX_PAGE_BYTES
        )
        if response.status >= 400:
            raise ToolError(f"The page answered {response.status_line}.")
        if response.content_type in ("text/html", "application/xhtml+xml"):
            return await _read(response) or "The page has no text. It may need JavaScript."
        if not response.is_text:
            raise ToolError(response.readable())
        return response.readable()


async def _read(response: Response) -> str:
    try:
        return await _parsers.arun(BUDGET, _readable, response)
    except bounded.OverBudget as over:
        raise ToolError(f"Reading the page {over}.") from None


def _readable(response: Response) -> str:
    page = BeautifulSoup(response.text, "lxml")
    title = page.title.get_text(" ", strip=True) if page.title else ""
    for unread in page.select(_UNREAD):
        unread.decompose()
    content = page.select_one("main, [role=main]") or page
    _flatten_depths(content)
    _resolve_links(content, str(response.url))
    for image in content.select("img"):
        image.replace_with(str(image.get("alt", "")))
    converter = MarkdownConverter(heading_style=ATX, bullets="-", escape_asterisks=False, escape_underscores=False)
    text = re.sub(r"\n\s*\n", "\n\n", converter.convert_soup(content)).strip()
    return f"Title: {title}\n\n{text}".strip() if title else text


def _flatten_depths(content: Tag) -> None:
    """Tags that are never closed nest without end, and the converter recurses."""
    level = [content]
    for _ in range(_DEEPEST):
        level = [child for tag in level for child in tag.children if isinstance(child, Tag)]
    for tag in level:
        tag.string = tag.get_text(" ")


def _resolve_links(content: Tag, base: str) -> None:
    for link in content.select("a[href]"):
        target = str(link.attrs.pop("href"))
        with suppress(ValueError):
            if not target.startswith("#") and (whole := urljoin(base, target)).startswith(("http://", "https://")):
                link["href"] = whole
