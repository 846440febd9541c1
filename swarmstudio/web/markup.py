"""Markdown from models and people, for a page. What would cost too much to render is shown as it was written."""

from functools import lru_cache

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from swarmstudio import bounded
from swarmstudio.text import storable
from swarmstudio.web.markdown_html import html_of

BUDGET = bounded.Budget(seconds=2)
_QUICK_CHARACTERS = 3000
_CACHED_CHARACTERS = 50_000


def render(markdown: str) -> SafeString:
    """Unless the text `is_quick`, this waits for another process, and must not be called on an event loop."""
    text = storable(markdown)
    if is_quick(text):
        html = html_of(text)
    else:
        html = _cached(text) if len(text) <= _CACHED_CHARACTERS else _in_another_process(text)
    return format_html('<pre tabindex="0"><code>{}</code></pre>', text) if html is None else mark_safe(html)


def is_quick(markdown: str) -> bool:
    """A table's short rows are filled up with cells, so its cost is not bounded by its length."""
    return len(markdown) <= _QUICK_CHARACTERS and "|" not in markdown


def _in_another_process(text: str) -> str | None:
    try:
        return bounded.run(BUDGET, html_of, text)
    except bounded.OverBudget:
        return None


_cached = lru_cache(maxsize=64)(_in_another_process)
