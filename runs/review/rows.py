"""Runs as the lists show them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, islice
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import F

from designer.models import Version
from runs.chat.models import Thumb
from runs.findings import TITLES
from runs.models import Run
from runs.review.models import reviews_for
from swarmstudio.engine.graph import Graph

_TURNS_SHOWN = 6


@dataclass(frozen=True)
class RunRow:
    run: Run
    path: list[tuple[str, int, int]]  # the first nodes, with their colours and how many turns each took in a row
    more_turns: int
    findings: list[str]
    verdicts: list[str]
    thumb_up: bool | None  # None unless its guest gave a thumb


def rows_of(ids: Sequence[UUID], user: User) -> list[RunRow]:
    """Lists find their ids first, so that searching and sorting never carry whole rows."""
    runs = (
        Run.objects.brief()
        .annotate(
            owner_name=F("owner__username"),
            team_name=F("team__name"),
            version_number=F("version__number"),
            version_digest=F("version__digest"),
        )
        .in_bulk(ids)
    )
    judged = reviews_for(user).filter(run__in=ids, turn=None).exclude(verdict="")
    verdicts = sorted(set(judged.values_list("run", "verdict")))
    thumbs = dict(Thumb.objects.filter(run__in=ids).values_list("run", "up"))
    return [
        RunRow(
            run=run,
            path=path,
            more_turns=len(run.node_history) - sum(turns for _, _, turns in path),
            findings=[TITLES[kind] for kind in run.findings],
            verdicts=[verdict for run_id, verdict in verdicts if run_id == run.id],
            thumb_up=thumbs.get(run.id),
        )
        for run in filter(None, map(runs.get, ids))
        for path in [_path(run.node_history, _colours(run.version_id, run.version_digest))]
    ]


def _path(nodes: list[str], colours: dict[str, int]) -> list[tuple[str, int, int]]:
    # A fork may have taken its first turns from a version with other nodes.
    return [(node, colours.get(node, 0), len(list(turns))) for node, turns in islice(groupby(nodes), _TURNS_SHOWN)]


@lru_cache(maxsize=1000)
def _colours(version_id: int, digest: str) -> dict[str, int]:
    """A version never changes, and the digest tells it from a later one that was given the same id."""
    graph = Graph(Version.objects.get(pk=version_id).spec)
    return {path: graph.colour(path) for path in graph.nodes}
