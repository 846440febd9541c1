"""What runs may use right now. A worker reads it every second, so that whatever is revoked ends at once."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from designer.models import Share, Version
from designer.toolshed import supply
from designer.toolshed.models import AllowedHost, Consent, McpServer, Secret, TeamAddress, TeamSecret
from runs.models import Run
from runs.worker import gate
from swarmstudio.database.prepared import prepared
from swarmstudio.engine.ports import Stop
from swarmstudio.tools.supplies import Supplies

CHECK_SECONDS = 1

_DEACTIVATED = Stop(message="The run was stopped, because its owner was deactivated.")
_UNSHARED = Stop(message="The run was stopped, because its team was deleted or is no longer shared with its owner.")


@dataclass(frozen=True)
class InUse:
    """`stamp` is that of the supplies which the run was last given."""

    run: Run
    models: Collection[str]
    stamp: int | None


@dataclass(frozen=True)
class Rights:
    stop: Stop | None
    setups: gate.Setups
    stamp: int
    supplies: Supplies | None  # None: as they were


def read(uses: Sequence[InUse]) -> dict[UUID, Rights]:
    """While nothing changes, the number of queries does not grow with the number of runs or users."""
    run_ids = [use.run.id for use in uses]
    # Not the runs' own `owner`: a run from the terminal gets a new one when the first admin is made.
    owners = dict(Run.objects.filter(id__in=run_ids).order_by().values_list("id", "owner"))
    users, stopped = User.objects.in_bulk(set(owners.values())), stops(run_ids)
    stamps, setups = _stamps(users), gate.current_setups({name for use in uses for name in use.models})

    @cache
    def supplies(user_id: int, version: Version, for_team: bool) -> Supplies:
        return supply.supplies_for(users[user_id], version, for_team)

    found = {}
    for use in uses:
        if (owner := owners.get(use.run.id)) and owner in users:
            changed = None if stamps[owner] == use.stamp else supplies(owner, use.run.version, use.run.for_team)
            found[use.run.id] = Rights(stopped.get(use.run.id), setups, stamps[owner], changed)
    return found


def stops(run_ids: Collection[UUID]) -> dict[UUID, Stop]:
    """For the runs that may not go on at all."""
    return {run: _UNSHARED if active else _DEACTIVATED for run, active in _barred(run_ids)}


@prepared
def _barred(run_ids: Collection[UUID]) -> QuerySet[Run, tuple[UUID, bool]]:
    shared = Exists(Share.objects.filter(team=OuterRef("team"), user=OuterRef("owner"), team__deleted_at=None))
    # An admin may fork any run, whether or not its team is shared with them.
    has_team = Q(team__owner=F("owner")) | Q(shared) | Q(owner__is_staff=True, source="fork")
    is_deleted = Q(for_team=True, team__deleted_at__isnull=False)
    barred = Run.objects.filter(Q(owner__is_active=False) | ~has_team | is_deleted, id__in=run_ids).order_by()
    return barred.values_list("id", "owner__is_active")


def _stamps(users: Mapping[int, User]) -> dict[int, int]:
    """By user, a hash of every row that their supplies are made from."""
    common = hash(repr([list(model.objects.order_by("pk").values_list()) for model in (McpServer, AllowedHost)]))
    own = defaultdict(set)
    for rows in (
        Secret.objects.filter(owner__in=users).values_list("owner", "name", "host", "sealed"),
        TeamSecret.objects.filter(team__owner__in=users).values_list("team__owner", "team", "name", "host", "sealed"),
        TeamAddress.objects.filter(team__owner__in=users).values_list("team__owner", "team", "name", "url"),
        TeamAddress.objects.filter(team__shares__user__in=users).values_list(
            "team__shares__user", "team", "name", "url"
        ),
        Consent.objects.filter(user__in=users).values_list("user", "team", "digest"),
        McpServer.objects.filter(users__in=users).values_list("users", "name"),
    ):
        for row in rows:
            own[row[0]].add(row)
    return {id: hash((id, common, user.is_staff, frozenset(own[id]))) for id, user in users.items()}
