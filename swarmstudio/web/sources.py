"""A reply for a page, with the passages that it cites under it."""

from collections.abc import Sequence

from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from swarmstudio.engine import citations
from swarmstudio.engine.citations import CitedPassage
from swarmstudio.engine.state.records import State
from swarmstudio.web import markup


def reply_for_a_user(text: str, state: State) -> SafeString:
    cited = citations.numbered(text, state, keep_unknown=True)
    return SafeString(markup.render(cited.text) + listed(cited.sources, with_links=True))


def listed(sources: Sequence[CitedPassage], with_links: bool = False) -> SafeString:
    """Each opens to show its passage as the run's tool returned it. Only users can follow the links."""
    if not sources:
        return SafeString()
    entries = format_html_join(
        "",
        '<details><summary>[{}] <bdi>{}</bdi>{}</summary><blockquote dir="auto">{}</blockquote>{}</details>',
        (
            (number, each.document, _page(each), each.text, _link(each) if with_links else "")
            for number, each in enumerate(sources, 1)
        ),
    )
    return format_html('<div class="sources" role="group" aria-label="Sources">{}</div>', entries)


def _page(source: CitedPassage) -> str:
    return f", page {source.page}" if source.page else ""


def _link(source: CitedPassage) -> SafeString:
    address = reverse("documents:cited", args=[source.label])
    return format_html('<a href="{}" target="_blank">Open it in the document</a>', address)
