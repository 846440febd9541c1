"""Pages whose total is counted only so far, since counting every match costs far more than showing fifty."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

from swarmstudio.text import counted

SIZE = 50
MOST_COUNTED = 1000


@dataclass(frozen=True)
class Page:
    """What templates/parts/pager.html asks of a page."""

    items: Sequence[Any]
    number: int
    has_next: bool

    @property
    def has_previous(self) -> bool:
        return self.number > 1

    @property
    def has_other_pages(self) -> bool:
        return self.has_previous or self.has_next

    @property
    def previous_page_number(self) -> int:
        return self.number - 1

    @property
    def next_page_number(self) -> int:
        return self.number + 1


def page_of(request: HttpRequest, items: QuerySet[Any, Any]) -> Page:
    number = _number(request)
    found = list(items[(number - 1) * SIZE : number * SIZE + 1])
    return Page(found[:SIZE], number, len(found) > SIZE)


def page_and_total(request: HttpRequest, ids: QuerySet[Any, Any], noun: str) -> tuple[Page, str]:
    """With how many there are on all pages, in words. One query gives both, since a search can be slow."""
    number = _number(request)
    before = (number - 1) * SIZE
    most = max(MOST_COUNTED, before + SIZE)
    found = list(ids[before : most + 1])
    count = before + len(found)
    total = counted(count, noun) if count <= most else f"More than {counted(most, noun)}"
    return Page(found[:SIZE], number, len(found) > SIZE), total if found else ""


def _number(request: HttpRequest) -> int:
    asked = request.GET.get("page", "")
    return max(1, int(asked)) if asked.isdecimal() and len(asked) < 8 else 1
