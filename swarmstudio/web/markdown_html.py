"""Markdown as HTML that runs nothing and loads nothing. Other processes import this, so it needs no Django."""

import nh3
from markdown_it import MarkdownIt

# With the image rule off, `![alt](url)` is shown as a link, which loads nothing until it is clicked.
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"]).disable("image")
)
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"img"},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
    set_tag_attribute_values={"a": {"target": "_blank"}, "pre": {"tabindex": "0"}},
)


def html_of(markdown: str) -> str | None:
    """None where it would be far larger than its text, as a wide table of empty cells is. Browsers choke on those."""
    html = _MARKDOWN.render(markdown)
    return _CLEANER.clean(html) if len(html) <= 50_000 + 15 * len(markdown) else None
