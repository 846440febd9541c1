"""Markdown from models and people, as HTML that runs nothing and loads nothing."""

import nh3
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from swarmstudio.text import storable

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


def render(markdown: str) -> SafeString:
    return mark_safe(_CLEANER.clean(_MARKDOWN.render(storable(markdown))))
