"""Small pictures for the Teams page."""

import json
from functools import lru_cache

from django.utils.safestring import SafeString, mark_safe

from designer.picture import svg
from swarmstudio.engine import lint, teamfile

# A larger team would be a blur, and would slow down the page.
_LONGEST_DRAWN = 40_000


def thumbnail(draft: str) -> SafeString | None:
    """None for a draft that is too large or too unfinished to draw."""
    return _drawn(draft) if len(draft) <= _LONGEST_DRAWN else None


@lru_cache(maxsize=128)
def _drawn(draft: str) -> SafeString | None:
    document = json.loads(draft)
    if lint.errors(lint.check(document)):
        return None
    return mark_safe(svg.draw(teamfile.parse(document), thumbnail=True))
