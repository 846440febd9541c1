"""A run's events as spans, in OpenTelemetry's GenAI conventions."""

from collections.abc import Iterable
from contextvars import ContextVar
from datetime import datetime
from uuid import UUID

from opentelemetry.context import Context
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer, set_span_in_context
from opentelemetry.util.types import AttributeValue

from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state.records import State, Turn
from swarmstudio.telemetry.content import content_of

Attributes = dict[str, AttributeValue]

# Where the conventions have another name for a provider than its preset has.
_WELL_KNOWN = {"gemini": "gcp.gemini", "azure": "azure.ai.openai", "bedrock": "aws.bedrock", "mistral": "mistral_ai"}

_trace_id: ContextVar[int] = ContextVar("trace_id")


class RunIds(RandomIdGenerator):
    """A trace has its run's id, so that what several workers did for one run is one trace."""

    def generate_trace_id(self) -> int:
        return _trace_id.get()

    def is_trace_id_random(self) -> bool:
        return False


class RunSpans:
    """No prompt, reply or argument goes into them, unless `with_content` is set."""

    def __init__(
        self, tracer: Tracer, graph: Graph, state: State, run: UUID, thread: UUID, with_content: bool = False
    ) -> None:
        self._tracer, self._graph, self._state = tracer, graph, state
        self._thread = str(thread)
        self._with_content = with_content
        self._turns: dict[int, Span] = {}
        self._calls: dict[tuple[int, str | None], Span] = {}  # by turn, and by tool call or None for the model's
        team = graph.team.name
        about: Attributes = {"gen_ai.workflow.name": team, "swarmstudio.run.id": str(run)}
        _trace_id.set(run.int)
        self._root = self._start("invoke_workflow", team, None, None, about)

    def add(self, events: Iterable[ev.Event]) -> None:
        """The state has them already."""
        for event in events:
            self._note(event, content_of(event, self._graph, self._state) if self._with_content else {})

    def close(self) -> None:
        for span in (*self._calls.values(), *self._turns.values(), self._root):
            span.end()

    def _note(self, event: ev.Event, content: Attributes) -> None:
        match event:
            case ev.RunStarted():
                self._root.set_attributes(content)
            case ev.TurnStarted():
                self._turn(event.turn, event.at)
            case ev.TurnEnded():
                self._turn(event.turn, event.at).set_attributes({"swarmstudio.turn.outcome": event.outcome, **content})
                _end(self._turns.pop(event.turn), event.at, "failed" if event.outcome == "failed" else None)
            case ev.ModelCalled():
                connection, _, model = event.model.partition("/")
                maker = _WELL_KNOWN.get(connection, connection)
                about: Attributes = {"gen_ai.provider.name": maker, "gen_ai.request.model": model or connection}
                turn = self._turn(event.turn, event.at)
                self._calls[event.turn, None] = self._start(
                    "chat", model or connection, turn, event.at, about | content
                )
            case ev.ModelReplied() | ev.ModelFailed() if span := self._calls.pop((event.turn, None), None):
                span.set_attributes(_outcome(event) | content)
                _end(span, event.at, event.kind if isinstance(event, ev.ModelFailed) else None)
            case ev.ToolStarted():
                about = {"gen_ai.tool.name": event.tool, "gen_ai.tool.call.id": event.call}
                turn = self._turn(event.turn, event.at)
                self._calls[event.turn, event.call] = self._start(
                    "execute_tool", event.tool, turn, event.at, about | content
                )
            case ev.ToolFinished() if span := self._calls.pop((event.turn, event.call), None):
                span.set_attributes(content)
                _end(span, event.at, "tool_error" if event.error else None)
            case ev.Handoff():
                self._root.add_event(
                    "handoff", {"from": event.source, "to": event.to, **content}, _nanoseconds(event.at)
                )
            case ev.RunEnded():
                self._root.set_attributes(
                    {"swarmstudio.status": event.status, "swarmstudio.reason": event.reason, **content}
                )
                if event.status == "failed":
                    _fail(self._root, event.reason)

    def _turn(self, number: int, at: datetime) -> Span:
        """A turn that another worker began gets a new span here."""
        if number not in self._turns:
            turn = self._state.turn(number)
            self._turns[number] = self._start("invoke_agent", turn.node, self._root, at, _place(self._state, turn))
        return self._turns[number]

    def _start(self, operation: str, name: str, parent: Span | None, at: datetime | None, about: Attributes) -> Span:
        return self._tracer.start_span(
            f"{operation} {name}",
            context=set_span_in_context(parent) if parent else Context(),
            kind=SpanKind.CLIENT if operation == "chat" else SpanKind.INTERNAL,
            attributes={
                "gen_ai.operation.name": operation,
                "gen_ai.conversation.id": self._thread,
                **about,
            },
            start_time=_nanoseconds(at) if at else None,
        )


def _place(state: State, turn: Turn) -> Attributes:
    """Where the turn stands in the run, which the conventions have no names for."""
    about: Attributes = {
        "gen_ai.agent.name": turn.node,
        "swarmstudio.turn": turn.number,
        "swarmstudio.turn.kind": turn.kind,
        "swarmstudio.turn.via": turn.via,
        "swarmstudio.turn.after": turn.after,
    }
    callers = (scope.caller for scope in state.chain(turn.scope) if scope.caller is not None)
    if (caller := next(callers, None)) is not None:
        about["swarmstudio.turn.caller"] = caller
    return about


def _outcome(event: ev.ModelReplied | ev.ModelFailed) -> Attributes:
    usage = {
        "input_tokens": event.input_tokens,
        "output_tokens": event.output_tokens,
        "cache_read.input_tokens": event.cached_tokens or None,
        "cache_creation.input_tokens": event.cache_write_tokens or None,
        "reasoning.output_tokens": event.reasoning_tokens or None,
    }
    about: Attributes = {f"gen_ai.usage.{name}": count for name, count in usage.items() if count is not None}
    if event.cost is not None:
        about["swarmstudio.cost"] = event.cost
    if isinstance(event, ev.ModelReplied) and event.finish_reason:
        about["gen_ai.response.finish_reasons"] = [event.finish_reason]
    return about


def _end(span: Span, at: datetime, error: str | None) -> None:
    if error:
        _fail(span, error)
    span.end(_nanoseconds(at))


def _fail(span: Span, error: str) -> None:
    span.set_attribute("error.type", error)
    span.set_status(StatusCode.ERROR)


def _nanoseconds(at: datetime) -> int:
    return round(at.timestamp() * 1e6) * 1000
