"""One call of a team: its run is started or answered, followed, and turned into a result."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from django.contrib.auth.models import User
from mcp import types

from designer.access import published_version
from runs import actions
from runs.access import TeamActor, thread_or_404
from runs.api.chat import waiting
from runs.api.mcp.tools import McpCall
from runs.live.feed import AccessLost, Feed
from runs.live.hub import current_hub
from runs.models import Run
from swarmstudio.engine import events as ev

SOURCE = "mcp"
_WAITING = "waiting"  # a frame that is not told


def begin(actor: User | TeamActor, call: McpCall) -> tuple[Run, int]:
    """Gives the run, and the last of its events that came before this call."""
    thread = thread_or_404(actor, call.thread) if call.thread else None
    run = thread.runs.filter(ended=None, team=call.team).first() if thread else None
    if run and (question := run.open_question):
        before = run.events.count()
        return actions.answer_run(run, actor, ev.Answered(id=question["id"], text=call.task)), before
    if isinstance(actor, TeamActor):
        return actions.start_team_run(actor, call.task, source=SOURCE, inputs=call.inputs, thread=thread), 0
    version = published_version(call.team)
    return actions.start_run(actor, version, call.task, source=SOURCE, inputs=call.inputs, thread=thread), 0


class _Waits(Exception):
    pass


class _Moves:
    """A feed's frames: a sentence for each time that the work passes to another node."""

    def __init__(self, after: int) -> None:
        self.begins_after = after

    async def make(self, seq: int, lines: Sequence[str], stream: list[ev.Json]) -> list[str]:
        return list(filter(None, (sentence_for(ev.load(line)) for line in lines)))


def sentence_for(event: ev.Event) -> str | None:
    match event:
        case ev.Handoff():
            return f"{event.source} handed off to {event.to}"
        case ev.Delegated():
            return f"{event.source} asked {event.to}"
        case ev.Flowed() if event.to:
            return f"{event.source} passed its reply to {', '.join(event.to)}"
        case ev.RunWaiting():
            return _WAITING
    return None


async def follow(run: Run, after: int, tell: Callable[[str], Awaitable[None]]) -> Run:
    """Tells each move, and gives the run once it has ended or waits for a person."""

    async def send(sentence: str) -> None:
        if sentence != _WAITING:
            await tell(sentence)
        elif await waiting.has_settled(run):
            raise _Waits

    feed = Feed(run.id, waiting.WHILE_IT_EXISTS, _Moves(after), send, for_output=True)
    with current_hub().serving(feed), suppress(_Waits, AccessLost):
        await feed.deliver()
    return await waiting.settled(run)


def result(run: Run, address: str) -> types.CallToolResult:
    url = address + run.get_absolute_url()
    if run.status == Run.Status.COMPLETED:
        text, is_error = run.output, False
    elif question := run.open_question:
        choices = f" ({', '.join(question['choices'])})" if question.get("choices") else ""
        how = f"To answer, call this tool again with your answer as `task`, and with `thread` set to {run.thread_id}."
        text, is_error = f"The team asks: {question['prompt']}{choices}\n\n{how}", False
    elif run.status == Run.Status.WAITING:
        text, is_error = f"The run waits for a person, and goes on once they answer at {url}. Do not call again.", True
    else:
        text, is_error = f"{run.message} See {url}", True
    facts = {"status": run.status, "reason": run.reason or None, "node_history": run.node_history}
    whole = {"output": text, **facts, "run": str(run.id), "thread": str(run.thread_id), "url": url}
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=whole, is_error=is_error)
