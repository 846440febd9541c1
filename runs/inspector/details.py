"""What the run page fetches only when it is asked for."""

from dataclasses import asdict

from django.http import Http404

from runs.inspector.items import written
from runs.models import Run
from runs.store import log
from swarmstudio.engine import events as ev
from swarmstudio.engine.events import Json
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.schemas import compact
from swarmstudio.engine.state import report
from swarmstudio.engine.state.archive import Archive
from swarmstudio.engine.state.fold import fold
from swarmstudio.providers.formats.readable import readable
from swarmstudio.text import shorten
from swarmstudio.web import sources

EVENTS_A_PAGE = 100
_GIST = ("node", "tool", "to", "model", "kind", "reason", "key", "message", "error", "text", "result", "task", "change")


def sent(run: Run, seq: int) -> tuple[ev.ModelCalled, Json]:
    """The `model_called` event at `seq`, and its request exactly as it was sent."""
    archive, called = Archive(), None
    for event in log.select(run.id, type="model_called", seq__lte=seq):
        assert isinstance(event, ev.ModelCalled)
        archive.add(event.request.new)
        called = event
    if called is None or called.seq != seq:
        raise Http404(f"Event {seq} of this run is not a model call.")
    return called, archive.unpack(called.request)


def model_call(run: Run, seq: int) -> Json:
    """What was sent, and what came of it."""
    called, request = sent(run, seq)
    reply = _reply_to(run, called)
    return {
        "turn": called.turn,
        "model": called.model,
        "mode": called.mode,
        "request": _readable(called.format, request),
        "exact": (exact := written(request)),
        "has_gaps": ev.DELETED in exact,
        "reply": reply.model_dump(mode="json") if reply else None,
        "seconds": (reply.at - called.at).total_seconds() if reply else None,
    }


def _readable(wire_format: str, request: Json) -> Json:
    sent = readable(wire_format, request)
    for call in (call for message in sent.messages for call in message.calls):
        call.arguments = call.arguments if isinstance(call.arguments, str) else compact(call.arguments)
    return asdict(sent)


def _reply_to(run: Run, called: ev.ModelCalled) -> ev.Spent | None:
    for event in log.select(run.id, type__in=("model_called", "model_replied", "model_failed"), seq__gt=called.seq):
        if isinstance(event, ev.ModelCalled | ev.Spent) and event.turn == called.turn:
            # A second call with no reply between means that the first was lost with its worker.
            return event if isinstance(event, ev.Spent) else None
    return None


def output(run: Run, at: int) -> Json:
    state = fold(log.read(run.id, limit=at, history=False))
    text = report.output(Graph(run.version.spec), state)
    return {"text": text, "html": sources.reply_for_a_user(text, state)}


def event_list(run: Run, at: int) -> list[Json]:
    """The page of events that ends at seq `at`, newest first, each in a line."""
    after = max(at - EVENTS_A_PAGE, 0)
    return [_line(event) for event in reversed(log.read(run.id, after, at - after, history=False))]


def _line(event: ev.Event) -> Json:
    fields = event.model_dump(mode="json", include={"seq", "type", "at", "turn", *_GIST})
    gist = [f"turn {fields['turn']}"] if fields.get("turn") else []
    gist += [", ".join(v) if isinstance(v, list) else v for v in map(fields.get, _GIST) if v and v is not True]
    return {"seq": event.seq, "type": event.type, "at": fields["at"], "about": shorten(" · ".join(gist), 160)}
