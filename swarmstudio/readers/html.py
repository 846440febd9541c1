"""HTML as Markdown, without its scripts, styles and navigation."""

import re
from contextlib import suppress
from copy import copy
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from markdownify import ATX, MarkdownConverter
from w3lib.encoding import html_to_unicode

from swarmstudio.readers.reading import Reading, Section

_UNREAD = "script, style, noscript, template, svg, iframe, nav, title, body > footer, [hidden], [role=navigation]"
_DEEPEST = 100


def read(data: bytes) -> Reading:
    title, text = to_markdown(html_to_unicode(None, data)[1])
    return Reading((Section(text, title=title),))


def to_markdown(markup: str, address: str = "") -> tuple[str, str]:
    """The page's title and its text. Links are resolved against `address`."""
    page = BeautifulSoup(markup, "lxml")
    title = page.title.get_text(" ", strip=True) if page.title else ""
    for unread in page.select(_UNREAD):
        unread.decompose()
    content = page.select_one("main, [role=main]") or page
    _flatten_depths(content)
    _resolve_links(content, address)
    for table in content.select("table:has([rowspan])"):
        _repeat_tall_cells(table)
    for image in content.select("img"):
        image.replace_with(str(image.get("alt", "")))
    converter = MarkdownConverter(
        heading_style=ATX, bullets="-", escape_asterisks=False, escape_underscores=False, table_infer_header=True
    )
    return title, re.sub(r"\n\s*\n", "\n\n", converter.convert_soup(content)).strip()


def _flatten_depths(content: Tag) -> None:
    """Tags that are never closed nest without end, and the converter recurses."""
    level = [content]
    for _ in range(_DEEPEST):
        level = [child for tag in level for child in tag.children if isinstance(child, Tag)]
    for tag in level:
        tag.string = tag.get_text(" ")


def _repeat_tall_cells(table: Tag) -> None:
    """Markdown has no cell that spans rows. Without a copy in each, their other cells would slip to the left."""
    from_above: dict[int, tuple[Tag, int]] = {}  # by column, each with the rows that it has yet to fill
    for row in table.select(":scope > tr, :scope > * > tr"):
        cells, column = [cell.extract() for cell in row.find_all(["td", "th"], recursive=False)], 0
        while cells or column in from_above:
            if column in from_above:
                cell, rows = from_above.pop(column)
            else:
                cell = cells.pop(0)
                rows = _span(cell, "rowspan")
            if rows > 1:
                from_above[column] = (copy(cell), rows - 1)
            row.append(cell)
            column += _span(cell, "colspan")


def _span(cell: Tag, name: str) -> int:
    return max(1, int(span)) if re.fullmatch("[0-9]{1,4}", span := str(cell.get(name)).strip()) else 1


def _resolve_links(content: Tag, base: str) -> None:
    for link in content.select("a[href]"):
        target = str(link.attrs.pop("href"))
        with suppress(ValueError):
            if not target.startswith("#") and (whole := urljoin(base, target)).startswith(("http://", "https://")):
                link["href"] = whole
