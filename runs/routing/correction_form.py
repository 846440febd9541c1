"""“Should have gone to…”, as the inspector and the review queue both show it."""

from typing import Any

from django.contrib.auth.models import User
from django.http import QueryDict

from designer import examples
from designer.access import teams_for
from runs.evals.cases.behaviour import route_taken
from runs.models import Run
from runs.routing import corrections
from runs.routing.models import Correction
from runs.store import log
from swarmstudio.engine.state.records import State
from swarmstudio.errors import Refused

_TURNS_OFFERED = 12


def context(run: Run, user: User, turn: int = 0, state: State | None = None) -> dict[str, Any]:
    """The keys aim at `turn`, or the nearest before it that chose a route. Empty for one who may not edit the team."""
    team = teams_for(user, edit=True).filter(id=run.team_id).first()
    if team is None:
        return {}
    state = state or log.graph_and_state(run)[1]
    try:
        turns = corrections.correctable_turns(examples.graph_of(team.document), state)
    except Refused as refusal:
        return {"run": run, "problem": refusal.message}
    aimed = next((each for each in reversed(turns) if each.number <= turn), turns[0] if turns else None)
    return {
        "run": run,
        "aimed": aimed,
        "others": [each for each in turns if each != aimed][:_TURNS_OFFERED],
        "made": run.corrections.all(),
        "typed": _as_last_sent(run.corrections.first(), state),
        "longest": examples.LONGEST,
        "is_later": bool(state.start.history),
    }


def _as_last_sent(made: Correction | None, state: State) -> dict[str, object]:
    """A second press must not bring back words that the first took out."""
    message = made.example or (made.case and made.case.case.messages[-1]) if made else None
    text = examples.as_example(message or state.task(0))
    return {"text": text, "example": made is None or bool(made.example), "keep": made is not None and made.kept}


def submit(run: Run, user: User, data: QueryDict) -> Correction:
    number, _, next = data.get("correct", "").partition(":")
    if not (number.isascii() and number.isdecimal()):
        raise Refused("Choose where the message should have gone.")
    return corrections.correct(
        run, user, int(number[:9]), next, text=data.get("text"), example="example" in data, keep="keep" in data
    )


def confirms(run: Run, data: QueryDict) -> bool:
    """Whether the chosen route is the one that the turn took."""
    state = log.graph_and_state(run)[1]
    return any(data.get("correct") == f"{turn.number}:{route_taken(state, turn)}" for turn in state.turns)
