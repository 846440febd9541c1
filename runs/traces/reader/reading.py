"""One trace, read: all that the store needs of its run."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from typing import get_args

from runs.store import summary
from runs.traces import limits, otlp, team_graph
from runs.traces.reader import conventions, own_turns
from runs.traces.reader.activities import Activity, activities_in, everyone, link
from runs.traces.reader.conventions import ModelSpan, ToolSpan
from runs.traces.reader.costs import SetPrices, cost_of
from runs.traces.reader.log_writer import LogWriter
from runs.traces.reader.spans import ReceivedSpan, name_in, tree, walk
from swarmstudio.engine import events as ev
from swarmstudio.engine import spec
from swarmstudio.engine.graph import Graph

logger = logging.getLogger(__name__)

NO_ROOT = (
    "The trace's root span has not arrived, so how the run ended is not known. The program may have been killed, "
    "or may have exited without flushing its spans. If more arrive, this run is corrected."
)
UNREADABLE = "The studio could not read this trace. Its spans are kept, and the studio's log has the details."


@dataclass(frozen=True)
class Received:
    """A trace as it is stored."""

    portions: Sequence[bytes]
    is_quiet: bool = False  # nothing has come for so long that nothing more is waited for
    is_full: bool = False  # spans were refused


@dataclass(frozen=True)
class TraceReading:
    events: Sequence[tuple[str, str]]  # each one's type and JSON
    columns: summary.Columns
    tags: set[tuple[str, str]]
    marks: list[team_graph.Mark]
    session: str
    digest: str


@dataclass(frozen=True)
class Told:
    writer: LogWriter
    activities: list[Activity]
    session: str = ""


def read_each(traces: Sequence[Received], prices: SetPrices) -> list[TraceReading | None]:
    """None for one that the reader fails on, which must not keep the others from being read."""
    readings: list[TraceReading | None] = []
    for trace in traces:
        try:
            readings.append(read(trace, prices))
        except MemoryError:
            raise
        except Exception:
            logger.exception("A trace could not be read")
            readings.append(None)
    return readings


def read(trace: Received, prices: SetPrices) -> TraceReading:
    return _summarised(tell(trace, prices))


def tell(trace: Received, prices: SetPrices) -> Told:
    tops = tree(span for portion in trace.portions for span in otlp.spans_in(portion))
    roots = [span for span in tops if span.begins_the_trace]
    activities = own_turns.regrouped(activities_in(tops))
    ending = _ending(trace, roots, activities)
    link(activities, is_over=ending is not None)
    spans = list(walk(tops))
    first = next((each for each in activities if not each.own or each.own.number > 0), None)
    start = ev.RunStarted(task=_task(roots, first), default_model="", entry=first.name if first else None)
    writer = LogWriter(start, min((span.start for span in spans), default=0), partial(cost_of, set_prices=prices))
    output = conventions.last_said(conventions.outputs(roots[-1]), "assistant") if roots else ""
    writer.write(activities, ending, max((span.end for span in spans), default=0), output)
    sessions = (span.first("gen_ai.conversation.id", "session.id") for span in spans)
    return Told(writer, activities, name_in(next(filter(None, sessions), "")))


def unreadable(heard: datetime) -> TraceReading:
    at = int(heard.timestamp() * 1e6)
    writer = LogWriter(ev.RunStarted(task="A trace that could not be read", default_model=""), at, lambda _: None)
    writer.write([], ev.RunEnded(status="failed", reason="incomplete", message=UNREADABLE), at, "")
    return _summarised(Told(writer, []))


def _summarised(told: Told) -> TraceReading:
    state = told.writer.state
    marks = team_graph.marks_of(state)
    models = list(dict.fromkeys(called.model for called, _ in state.calls if called))
    columns: summary.Columns = {"agents": {}, "edges": [], "findings": [], "ended": None}
    columns |= summary.columns(_graph(*marks), state)
    columns |= {"task": state.start.task, "created": state.start.at, "started": state.start.at}
    columns["model"] = models[0] if models else ""
    tags = summary.tags(columns) | {("model", model) for model in models}
    events = [(event.type, ev.dump(event)) for event in told.writer.events]
    digest = hashlib.sha256("\n".join([told.session, *(line for _, line in events)]).encode()).hexdigest()
    return TraceReading(events, columns, tags, marks, told.session, digest)


@lru_cache(maxsize=64)
def _graph(*marks: team_graph.Mark) -> Graph:
    return Graph(spec.Team.model_validate(team_graph.document("Observed", dict.fromkeys(marks, 1))))


def _task(roots: list[ReceivedSpan], first: Activity | None) -> str:
    asked = [conventions.asked(span) for span in (*roots[:1], first and first.span) if span]
    asked += [conventions.last_said(use.sent, "user") for use in first.replies[:1]] if first else []
    asked += [conventions.title_of(root) for root in roots[:1]]
    return next(filter(None, asked), "A trace that has not said what its task is")


def _ending(trace: Received, roots: list[ReceivedSpan], activities: list[Activity]) -> ev.RunEnded | None:
    if trace.is_full:
        return ev.RunEnded(status="failed", reason="incomplete", message=f"{limits.TRACE_FULL} The rest were refused.")
    # Our own engine ends a root with no status when its run waits, and begins another when that goes on.
    roots = [root for root in roots if root.first("swarmstudio.status") or not root.first("swarmstudio.run.id")]
    if not roots:
        return ev.RunEnded(status="failed", reason="incomplete", message=NO_ROOT) if trace.is_quiet else None
    root = roots[-1]
    status, reason = root.text("swarmstudio.status"), root.text("swarmstudio.reason")
    if status in ("completed", "failed", "cancelled") and reason in get_args(ev.Reason):
        message = root.text("swarmstudio.message", "error.message")
        return ev.RunEnded.model_validate({"status": status, "reason": reason, "message": message})
    # A swarm may catch its agent's failure and end, with no error of its own.
    last = activities[-1].span if activities else None
    if not (error := root.error or (last.error if last else "")):
        return ev.RunEnded(status="completed", reason="answered")
    uses = (work for each in everyone(activities) for work in each.work if isinstance(work, ModelSpan | ToolSpan))
    latest = max(uses, key=lambda use: use.end, default=None)
    if not (latest and latest.error):
        return ev.RunEnded(status="failed", reason="program_error", message=error)
    return ev.RunEnded(
        status="failed", reason="model_error" if isinstance(latest, ModelSpan) else "tool_error", message=error
    )
