"""Who may see and act on a run.

A person's own runs are theirs, and admins see them. A run that belongs to its team is also seen by the team's editors,
by the approvers whom it has asked, by the team's token and by its guest.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404

from designer.access import can_edit, teams_for
from designer.models import Share, Team
from runs.models import GuestSpace, Run, RunQuerySet, Tag, Thread
from swarmstudio.database.prepared import prepared
from swarmstudio.engine.events import Json
from swarmstudio.errors import Refused


@dataclass(frozen=True)
class TeamActor:
    """The team itself: one of its tokens, or a trigger."""

    team: Team
    credential: str = ""  # tells one token from another


@dataclass(frozen=True)
class Guest:
    """A person with no account. Show them a run's replies and questions, and nothing else of it."""

    team: Team
    id: str
    inputs: Mapping[str, str] = field(default_factory=dict)  # trusted, and the only ones that their runs get
    anonymous: bool = False  # the studio made up the id
    credential: str = ""

    @property
    def space(self) -> GuestSpace:
        return GuestSpace.ANONYMOUS if self.anonymous else GuestSpace.TEAM


Actor = User | TeamActor | Guest


def payer_id(actor: Actor) -> int:
    """The user whose cap and fair share this actor's work counts against."""
    return actor.pk if isinstance(actor, User) else actor.team.owner_id


def runs_for(actor: Actor) -> RunQuerySet:
    if not isinstance(actor, User):
        return Run.objects.filter(**_of_the_team(actor))
    return Run.objects.all() if actor.is_staff else own_and_shared_runs(actor)


def own_and_shared_runs(user: User) -> RunQuerySet:
    """What a user sees without being an admin. The owner of a team's runs is the team's owner."""
    seen = Q(owner=user)
    # Looked up first, so that for most users the query stays one that a single index answers.
    shares = _shares_with_runs(user.id)
    if edited := [team for team, edits in shares if edits]:
        seen |= Q(for_team=True, team__in=edited)
    if viewed := [team for team, edits in shares if not edits]:
        asked = Tag.objects.filter(kind=Tag.Kind.APPROVER, value=user.username.casefold())
        seen |= Q(for_team=True, team__in=viewed, id__in=asked.values("run"))
    return Run.objects.filter(seen)


@prepared
def _shares_with_runs(user_id: int) -> QuerySet[Share, tuple[UUID, bool]]:
    has_runs = Exists(Run.objects.filter(team=OuterRef("team"), for_team=True))
    return Share.objects.filter(has_runs, user=user_id, team__deleted_at=None).values_list("team", "can_edit")


def run_or_404(actor: Actor, id: UUID | str, act: bool = False) -> Run:
    """With `act`, being an admin is not enough: an answer uses the owner's secrets and money."""
    runs = own_and_shared_runs(actor) if act and isinstance(actor, User) else runs_for(actor)
    try:
        return runs.get(id=id)
    except (Run.DoesNotExist, ValidationError):
        raise Http404("There is no such run.") from None


def require_ours(run: Run, done: str) -> None:
    """For what only a run that this studio carries out can do."""
    if run.observed:
        raise Refused(
            f"This run is the trace of a program that runs elsewhere, so it cannot be {done} here.", 409, "observed"
        )


def is_in_charge(user: User, run: Run) -> bool:
    """Whether the user may stop and continue the run: its owner, or for a team's run any editor."""
    return user.id == run.owner_id or (run.for_team and teams_for(user, edit=True).filter(id=run.team_id).exists())


def may_answer(actor: Actor, run: Run, question: Json) -> bool:
    """`question` is one of the `pending` of a run that the actor sees."""
    if not isinstance(actor, User):
        return bool(question["kind"] == "question")
    if not run.for_team or not question.get("approvers"):
        return is_in_charge(actor, run)
    return actor in approvers(run.team, question["approvers"])


def approvers(team: Team, usernames: list[str]) -> list[User]:
    """Those of them who have the team. If none has, its owner decides, so that no run waits for nobody."""
    wanted = {name.strip().casefold() for name in usernames}
    members = User.objects.filter(Q(id=team.owner_id) | Q(id__in=team.shares.values("user")), is_active=True)
    return [user for user in members if user.username.casefold() in wanted] or [team.owner]


def reviewable_runs(user: User) -> RunQuerySet:
    """Every run for admins. For others, those that they see of teams that they edit, and those that asked them."""
    runs = runs_for(user)
    return (
        runs if user.is_staff else runs.filter(Q(for_team=True) | Q(team__in=teams_for(user, edit=True, observed=True)))
    )


def may_review(user: User, run: Run) -> bool:
    """For a run that the user sees."""
    return user.is_staff or run.for_team or (run.team.deleted_at is None and (run.observed or can_edit(user, run.team)))


def teams_of_runs(user: User) -> QuerySet[Team]:
    """The teams whose Runs and Insights tabs the user may open. Admins see every run, so for them it is every team."""
    return Team.objects.filter(deleted_at=None) if user.is_staff else teams_for(user, observed=True)


def threads_for(actor: Actor, act: bool = False) -> QuerySet[Thread]:
    """Editors may read a team's threads. With `act`, only those that the actor may add a run to."""
    if not isinstance(actor, User):
        return Thread.objects.filter(**_of_the_team(actor))
    own = Q(owner=actor, for_team=False)
    return Thread.objects.filter(own if act else own | Q(for_team=True, team__in=teams_for(actor, edit=True)))


def thread_or_404(actor: Actor, id: UUID | str, act: bool = True) -> Thread:
    try:
        if isinstance(actor, User):
            return threads_for(actor, act).get(id=id)
        guest, space = _guest_of(actor)
        return _team_thread(UUID(str(id)), actor.team.id, guest, space=space)[0]
    except (Thread.DoesNotExist, ValidationError, ValueError, IndexError):
        raise Http404("There is no such thread.") from None


@prepared
def _team_thread(id: UUID, team_id: UUID, guest: str, *, space: GuestSpace | None) -> QuerySet[Thread]:
    return Thread.objects.filter(id=id, **_columns(team_id, guest, space))


def _of_the_team(actor: TeamActor | Guest) -> dict[str, Any]:
    return _columns(actor.team.id, *_guest_of(actor))


def _guest_of(actor: TeamActor | Guest) -> tuple[str, GuestSpace | None]:
    return (actor.id, actor.space) if isinstance(actor, Guest) else ("", None)


def _columns(team_id: UUID, guest: str, space: GuestSpace | None) -> dict[str, Any]:
    whose = {} if space is None else {"guest": guest, "guest__gt": "", "guest_space": space}
    return {"team": team_id, "for_team": True, **whose}
