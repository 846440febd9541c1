"""Erasing a guest: their runs, their memory, their tokens, and whatever was made from their runs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeVar

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils.module_loading import autodiscover_modules

from designer.access import can_edit
from designer.actions import require_owner
from designer.models import Team
from runs import actions, starting
from runs.models import GuestSpace, Memory, Run, Thread, guest_key
from swarmstudio.accounts import audit
from swarmstudio.database.vendors import vendor
from swarmstudio.engine.ports import Stop
from swarmstudio.errors import Refused
from swarmstudio.text import counted, storable

Whose = Literal["team", "own"]
Eraser = Callable[[Team, str], Iterable[int] | None]
Declared = TypeVar("Declared", bound=Eraser)

_TEAMS_SPACES = (GuestSpace.TEAM, GuestSpace.ANONYMOUS)
_ERASED = Stop(message="The run was stopped, because its guest was erased.")
_erasers: list[Eraser] = []


def eraser(erase: Declared) -> Declared:
    """Declare, in an app's `erasers.py`, how to delete what it keeps of a guest beyond their runs and threads.

    It is given the team and a `Run.guest_key`, in the erasure's transaction and before the runs go. It may return the
    numbers of versions that still hold some of the guest's words, since versions never change.
    """
    _erasers.append(erase)
    return erase


@dataclass(frozen=True)
class Erased:
    runs: int
    facts: int
    versions: list[int]


@transaction.atomic
def erase_guest(team: Team, user: User, guest: str, only: Whose | None = None) -> Erased:
    """The user's own guest of that id and, for the team's owner, the team's. Runs that are at work are stopped."""
    guest = storable(guest)
    if not guest:
        raise Refused("Say which guest to erase.")
    spaces = _spaces(team, user, guest, only)
    starting.lock(user)
    whose = Q(team=team, guest=guest, guest_space__in=spaces) & (Q(owner=user) | Q(guest_space__in=_TEAMS_SPACES))
    autodiscover_modules("erasers")
    keys = [guest_key(team.id, space, user.id, guest) for space in spaces]
    versions = {number for erase in _erasers for key in keys for number in erase(team, key) or ()}
    runs, facts = (
        actions.with_forks(Run.objects.filter(whose, guest__gt="").brief()),
        Memory.objects.filter(whose).count(),
    )
    for run in runs:
        actions.stop_and_delete(run, user if run.owner_id == user.id else None, _ERASED)
    Memory.objects.filter(whose).delete()
    Thread.objects.filter(whose, guest__gt="").delete()
    if GuestSpace.TEAM in spaces:
        team.guest_tokens.filter(guest=guest).delete()
    vendor().give_back_space()
    audit.record(user, audit.Action.ERASED, f"a guest of {team.name}, with {counted(len(runs), 'run')}")
    return Erased(len(runs), facts, sorted(versions))


def _spaces(team: Team, user: User, guest: str, only: Whose | None) -> list[GuestSpace]:
    own = [] if only == "team" else [GuestSpace.OWNER]
    if only == "own":
        return own
    if team.owner_id == user.id:
        return [*own, *_TEAMS_SPACES]
    # An editor who means the team's guest must not be left believing that they are gone.
    threads = team.threads.filter(guest=guest)
    has_own = threads.filter(owner=user, guest_space=GuestSpace.OWNER).exists()
    if only == "team" or (not has_own and can_edit(user, team) and threads.filter(for_team=True).exists()):
        require_owner(team, user, "erase a guest of")
    return own
