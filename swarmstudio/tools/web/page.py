"""The built-in `read_web_page`: a page as Markdown, or a PDF as text."""

from collections.abc import Sequence

from swarmstudio import bounded, readers
from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Function, ToolError
from swarmstudio.readers import html
from swarmstudio.tools.kind import Kind
from swarmstudio.tools.web.addresses import web_url
from swarmstudio.tools.web.fetch import WebRequest, fetch
from swarmstudio.tools.web.response import Response

# More than a result may hold, because most of a page is markup.
MAX_PAGE_BYTES = 5_000_000
BUDGET = bounded.Budget(seconds=20, megabytes=1000)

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
        if response.body.startswith(b"%PDF-"):
            return await _read_pdf(response)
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
    title, text = html.to_markdown(response.text, str(response.url))
    return f"Title: {title}\n\n{text}".strip() if title else text


async def _read_pdf(response: Response) -> str:
    try:
        reading = await readers.aread("page.pdf", response.body)
    except readers.Unreadable as error:
        raise ToolError(f"The PDF cannot be read. {error}") from None
    return f"{reading.text}\n\n{reading.note}".strip()
