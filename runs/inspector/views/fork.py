"""Fork here: what can be changed at a turn, and starting the new run."""

from collections.abc import Iterator
from uuid import UUID

from django.contrib.auth.models import User
from django.http import Http404, JsonResponse
from django.views.decorators.http import require_http_methods

from designer.access import can_edit, team_or_404, teams_for
from designer.actions import freeze, require_revision
from designer.connections.catalog import model_choices
from designer.models import Version
from runs.access import is_in_charge, require_ours, run_or_404
from runs.actions import fork_run
from runs.forking import already_ran, is_latest
from runs.inspector.views.parameters import whole_number
from runs.models import Run
from runs.representation import run_json
from runs.store import log
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine.events import Json
from swarmstudio.engine.forks import Change
from swarmstudio.engine.state.fold import fold
from swarmstudio.engine.state.records import Turn
from swarmstudio.errors import Refused
from swarmstudio.web.requests import parsed


class Wanted(Change):
    draft: bool = False  # run on the team as it is today
    revision: int | None = None  # of the draft, when the page was opened


@require_http_methods(["GET", "POST"])
def fork(request: UserRequest, id: UUID) -> JsonResponse:
    run = run_or_404(request.user, id)
    require_ours(run, "forked or continued")
    if request.method == "GET":
        number = whole_number(request, "turn", default=0)
        return JsonResponse(_choices(run, request.user, number))
    wanted = parsed(Wanted, request)
    on_draft = wanted.draft or (wanted.turn is None and _continues_on_the_draft(run, request.user))
    version = _seen_draft(run, request.user, wanted.revision) if on_draft else None
    return JsonResponse(run_json(fork_run(run, request.user, wanted, version)), status=201)


def _seen_draft(run: Run, user: User, revision: int | None) -> Version:
    """The page sends an editor to change the draft in another tab, so a draft that they saved last counts as seen."""
    team = team_or_404(user, run.team_id, edit=True)
    try:
        require_revision(team, user, None if team.updated_by_id == user.id else revision)
    except Refused as refusal:
        advice = "Nothing was started. Look at the draft, then reload this page."
        raise Refused(f"{refusal.message} {advice}", refusal.status, refusal.code) from None
    return freeze(team, user)


def _continues_on_the_draft(run: Run, user: User) -> bool:
    """That is where the run's page sends an editor to change a limit."""
    is_shared = teams_for(user).filter(id=run.team_id).exists()
    is_own = run.owner_id == user.id and not run.for_team
    return is_own and not run.continued and is_shared and can_edit(user, run.team)


def _choices(run: Run, user: User, number: int) -> Json:
    state = fold(log.read(run.id, history=False))
    if number > len(state.turns):
        raise Http404("There is no such turn.")
    turn = state.turn(number) if number else None
    return {
        "texts": list(_editable(turn)) if turn else [],
        "models": model_choices(),
        "sameThread": turn is None and is_in_charge(user, run) and (run.continued or is_latest(run)),
        "ranAfter": already_ran(run, state, (turn and turn.ended_seq) or state.seq),
        "ranFrom": already_ran(run, state, turn.started_seq if turn else state.seq),
    }


def _editable(turn: Turn) -> Iterator[Json]:
    def offer(label: str, field: str, text: object, call: str | None = None) -> Json:
        return {"label": label, "field": field, "text": str(text), "call": call}

    if (turn.steps and not turn.is_routed_by_examples) or turn.kind == "human":
        yield offer("The answer" if turn.kind == "human" else "Its reply", "text", turn.text)
    for call in (task.call for task in turn.calls):
        if call.kind == "handoff":
            yield offer(f"Its message to {call.target}", "message", call.arguments.get("message", ""), call.id)
        elif call.kind == "delegate":
            yield offer(f"The task for {call.target}", "message", call.arguments.get("task", ""), call.id)
    for count, done in enumerate((task.finished for task in turn.all_calls if task.finished), 1):
        yield offer(f"{count}. {done.tool}", "result", done.result, done.call)
