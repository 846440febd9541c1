"""Making a correction, taking it back, and what becomes of it when its run is deleted."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import Http404

from designer import drafts, examples
from designer.access import team_or_404
from designer.actions import change_draft
from designer.models import Document, Team
from runs.access import run_or_404
from runs.evals import actions as evals
from runs.evals.cases.behaviour import route_taken
from runs.evals.cases.case import Case
from runs.evals.cases.from_run import case_from
from runs.evals.cases.values import handoff_name
from runs.evals.models import SavedCase
from runs.models import Run
from runs.routing.models import Correction
from runs.store import log
from swarmstudio.engine import teamfile
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state.records import State, Turn
from swarmstudio.errors import Refused


@dataclass(frozen=True)
class CorrectableTurn:
    number: int
    agent: str
    taken: str | None
    choices: list[str]


def correctable_turns(draft: Graph, state: State) -> list[CorrectableTurn]:
    return [
        CorrectableTurn(turn.number, turn.node, route_taken(state, turn), choices)
        for turn in state.turns
        if _has_the_message(state, turn) and (choices := examples.choices(draft, turn.node))
    ]


def _has_the_message(state: State, turn: Turn) -> bool:
    """A delegate or an item works on a task of its own."""
    return turn.kind == "agent" and not state.scopes[turn.scope].room


def correct(
    run: Run, user: User, turn: int, next: str, *, text: str | None = None, example: bool = True, keep: bool = False
) -> Correction:
    """That turn should have gone to `next`. Adds the case, and an example to the draft.

    `text` takes the message's place in both. It replaces an earlier correction of the turn, or of the same message.
    """
    team = team_or_404(user, run_or_404(user, run.id).team_id, edit=True)
    state = log.graph_and_state(run)[1]
    agent, message = _agent_at(state, turn), examples.as_example(state.task(0))
    wording = message if text is None else examples.as_example(text)
    if not wording:
        raise Refused("The message is empty.")
    with transaction.atomic():
        # The run before the team, in the order in which a deletion locks them.
        if not Run.objects.select_for_update(no_key=True).filter(id=run.id).values("id"):
            raise Http404("This run has been deleted.")
        team.lock_and_refresh()
        next = examples.find_route(examples.graph_of(team.document), agent, next)
        correction = Correction(team=team, run=run, turn=turn, agent=agent, next=next, author=user, kept=keep)
        correction.example, correction.guest_key = wording if example else "", run.guest_key
        case = case_from(run, {"route": handoff_name(agent, next), "required_agents": [next]})
        return _store(correction, user, case if wording == message else _reworded(case, wording))


def _agent_at(state: State, number: int) -> str:
    if not 1 <= number <= len(state.turns):
        raise Refused(f"This run has no turn {number}.", code="no_turn")
    turn = state.turn(number)
    if not _has_the_message(state, turn):
        raise Refused(f"In turn {number}, {turn.node} was not an agent with the person's message.", code="no_route")
    return turn.node


def _reworded(case: Case, message: str) -> Case:
    if case.follow_ups:
        return case.model_copy(update={"follow_ups": [*case.follow_ups[:-1], message]})
    return case.model_copy(update={"task": message})


def _store(correction: Correction, user: User, case: Case) -> Correction:
    team, text = correction.team, correction.example
    if same := team.corrections.filter(run=correction.run, turn=correction.turn).first():
        if (same.next, same.example) == (correction.next, text) and same.case and same.case.case == case:
            correction.id, correction.route_before = same.id, same.route_before
        else:
            withdraw(same, user, text)
    twins = team.corrections.filter(agent=correction.agent, example=text).exclude(example="").exclude(id=correction.id)
    for contrary in twins.exclude(next=correction.next):
        withdraw(contrary, user, text)
    team.refresh_from_db()
    if text and not correction.id:
        twin = twins.first()
        correction.route_before = twin.route_before if twin else _route_of(team.document, correction)
    if text:
        change_draft(team, user, lambda draft: examples.placed(draft, correction.agent, {text: correction.next}))
    correction.case = evals.add_case(team, case, correction.guest_key, user)
    correction.save()
    return correction


def _route_of(draft: Document, correction: Correction) -> str:
    return examples.held(draft, correction.agent).get(correction.example, "")


@transaction.atomic
def withdraw(correction: Correction, user: User, next_example: str = "") -> None:
    """Takes back its case and its example, unless another correction has them too or is about to."""
    team = team_or_404(user, correction.team_id, edit=True)
    team.lock()
    if not Correction.objects.filter(id=correction.id).delete()[0]:
        return
    _cases_left_by([correction]).delete()
    if correction.example and not team.corrections.filter(agent=correction.agent, example=correction.example).exists():
        change_draft(team, user, lambda draft: _as_before(draft, correction))
        if correction.example != next_example:
            _follow_up_removal(team, correction)


def _follow_up_removal(team: Team, correction: Correction) -> None:
    """Nothing ties the text to its run from now on, so this is done now and not when the run is deleted."""
    text = correction.example
    if correction.route_before or team.corrections.filter(example=text).exists():
        return
    _clear_set_aside(team, {text})
    if versions := _versions_holding(team, {text})[text]:
        team.removed_examples.create(route=str(correction), versions=versions)


def _as_before(draft: Document, correction: Correction) -> Document:
    before = correction.route_before
    offered = examples.choices(examples.graph_of(draft), correction.agent)
    if offered:
        return examples.placed(draft, correction.agent, {correction.example: before if before in offered else None})
    return examples.without(draft, [correction.example])  # the agent has been renamed


def keep(correction: Correction, kept: bool) -> None:
    Correction.objects.filter(id=correction.id).update(kept=kept)


def _cases_left_by(deleted: Sequence[Correction]) -> QuerySet[SavedCase]:
    return SavedCase.objects.filter(id__in=[each.case_id for each in deleted if each.case_id], corrections=None)


def forget_run(run_id: UUID | str) -> None:
    """The run is being deleted, so its text leaves the draft and the cases, unless an editor chose to keep it."""
    run = Run.objects.only("team", "thread", "number").get(id=run_id)
    # The case of a later message repeats the earlier ones.
    since = Correction.objects.filter(kept=False, run__thread=run.thread_id, run__number__gte=run.number)
    if not (corrections := list(since)):
        return
    team = Team.objects.select_for_update(no_key=True).get(id=run.team_id)
    since.update(case=None)
    evals.erase_cases(team, _cases_left_by(corrections))
    _remove(team, [each for each in corrections if each.run_id == run.id])


@transaction.atomic
def erase_guest(team: Team, guest_key: str) -> list[int]:
    """Removes the cases and examples made from a guest's runs. Gives the numbers of the versions that hold one."""
    if not guest_key:
        return []
    team = Team.objects.select_for_update(no_key=True).get(id=team.id)
    corrections = list(team.corrections.filter(guest_key=guest_key))
    team.corrections.filter(guest_key=guest_key).update(case=None)
    theirs = team.cases.filter(Q(guest_key=guest_key) | Q(id__in=_cases_left_by(corrections)))
    evals.erase_cases(team, theirs.filter(corrections=None), guest_key)  # another run's correction may have one too
    return _remove(team, corrections)


def _remove(team: Team, corrections: Sequence[Correction]) -> list[int]:
    Correction.objects.filter(id__in=[each.id for each in corrections]).delete()
    # A text that someone typed, or that another run also has, is not this run's alone.
    shared = set(team.corrections.values_list("example", flat=True))
    routes = {each.example: str(each) for each in corrections if each.example and not each.route_before}
    texts = routes.keys() - shared
    if not texts:
        return []
    change_draft(team, None, lambda draft: examples.without(draft, texts))
    _clear_set_aside(team, texts)
    holding = _versions_holding(team, texts)
    for text in sorted(texts):
        team.removed_examples.create(route=routes[text], versions=holding[text])
    return sorted({number for numbers in holding.values() for number in numbers})


def _versions_holding(team: Team, texts: set[str]) -> dict[str, list[int]]:
    holding: dict[str, list[int]] = {text: [] for text in texts}
    for number, document in team.versions.order_by("number").values_list("number", "document").iterator(20):
        for text in texts & examples.every_example(json.loads(document)):
            holding[text].append(number)
    return holding


def _clear_set_aside(team: Team, texts: Collection[str]) -> None:
    for aside in team.set_aside.iterator(20):
        document = examples.without(json.loads(aside.document), texts)
        if (text := drafts.encode(document)) != aside.document:
            aside.document, aside.typed = text, teamfile.with_comments(document, aside.typed)
            aside.save(update_fields=["document", "typed"])


def dismiss_removed(team: Team, up_to: int) -> None:
    team.removed_examples.filter(id__lte=up_to).delete()
