"""What an approver must know of the rest of the conversation, so as not to approve one refund twice."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from runs.models import Run
from runs.store import log
from swarmstudio.engine.events import Answered, Asked, Json, ToolFinished
from swarmstudio.text import as_text, shorten

_RUNS_READ = 50
_EXCERPT = 200


@dataclass(frozen=True)
class ApprovedCall:
    arguments: Json | None
    finished: ToolFinished | None


def approved_calls(run: Run, *, with_own: bool = True) -> dict[str, list[ApprovedCall]]:
    """By tool, oldest first, in the thread up to this run."""
    last = run.number if with_own else run.number - 1
    answered = run.thread.runs.as_chat().filter(number__lte=last, events__type="answered").distinct()
    calls = defaultdict(list)
    for each in reversed(list(answered.only("id", "thread").reverse()[:_RUNS_READ])):
        for tool, call in _approved_in(each):
            calls[tool].append(call)
    return dict(calls)


def _approved_in(run: Run) -> Iterator[tuple[str, ApprovedCall]]:
    events = log.select(run.id, type__in=["asked", "answered", "tool_finished"])
    approvals = {event.id: event for event in events if isinstance(event, Answered) and event.approve}
    results = {(event.turn, event.call): event for event in events if isinstance(event, ToolFinished)}
    for asked in events:
        if isinstance(asked, Asked) and asked.kind == "approval" and (answer := approvals.get(asked.id)):
            arguments = asked.arguments if answer.arguments is None else answer.arguments
            yield asked.tool, ApprovedCall(arguments, results.get((asked.turn, asked.call)))


def how_often(tool: str, calls: list[ApprovedCall]) -> str:
    return f"{tool} was already approved {'once' if len(calls) == 1 else f'{len(calls)} times'} in this conversation."


def warnings(run: Run, *, with_own: bool = True) -> dict[str, str]:
    """By tool. A model rarely repeats its arguments to the letter, so any earlier call is named."""
    found = approved_calls(run, with_own=with_own).items()
    return {tool: f"{how_often(tool, calls)} {_outcome(calls)}" for tool, calls in found}


def _outcome(calls: list[ApprovedCall]) -> str:
    call = calls[-1]
    subject = "That call" if len(calls) == 1 else "The last call"
    if call.arguments:
        subject += f", with {shorten(as_text(call.arguments), _EXCERPT)},"
    if call.finished is None:
        return f"{subject} has no result."
    return f"{subject} {'failed' if call.finished.error else 'returned'}: “{shorten(call.finished.result, _EXCERPT)}”"


def written_since(run: Run) -> list[str]:
    """The guest's messages that wait for this run to end. One may take the request back."""
    if not run.guest or run.finished:
        return []
    return [shorten(text, 2 * _EXCERPT) for text in run.thread.kept.filter(run=None).values_list("text", flat=True)]
