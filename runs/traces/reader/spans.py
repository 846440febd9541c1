"""A trace's spans as a tree. An attribute may hold anything, so it is read as the type wanted or not at all."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, SpanFlags, Status
from pydantic_core import from_json

from runs.traces import limits
from swarmstudio.engine.events import Json
from swarmstudio.text import shorten, storable

_LARGEST_COUNT = 10**12
_REMOTE_PARENT = SpanFlags.SPAN_FLAGS_CONTEXT_HAS_IS_REMOTE_MASK | SpanFlags.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK
_ERROR_LENGTH = 2000


class ReceivedSpan:
    def __init__(self, span: Span) -> None:
        self._span = span
        self.id, self.parent_id, self.name = span.span_id, span.parent_span_id, span.name
        # In microseconds, as events are stamped.
        self.start = span.start_time_unix_nano // 1000
        self.end = max(span.end_time_unix_nano // 1000, self.start)
        self.order = (span.start_time_unix_nano, span.end_time_unix_nano, self.id)
        self.attributes = _mapping(span.attributes)
        self.children: list[ReceivedSpan] = []

    @cached_property
    def events(self) -> list[tuple[str, Json]]:
        return [(event.name, _mapping(event.attributes)) for event in self._span.events]

    @cached_property
    def metadata(self) -> Json:
        """OpenInference's, where LangGraph says which node a span is of."""
        return mapping_in(self.attributes.get("metadata"))

    @property
    def begins_the_trace(self) -> bool:
        """For one with no parent here: whether it has none at all, or one in another service."""
        is_called = self._span.kind in (Span.SPAN_KIND_SERVER, Span.SPAN_KIND_CONSUMER)
        return not any(self.parent_id) or is_called or self._span.flags & _REMOTE_PARENT == _REMOTE_PARENT

    @property
    def error(self) -> str:
        """Only the status counts: some frameworks steer by exceptions, and record each one."""
        if self._span.status.code != Status.STATUS_CODE_ERROR:
            return ""
        raised = (about.get("exception.message") for name, about in reversed(self.events) if name == "exception")
        cause = self._span.status.message or next(raised, "") or self.text("error.type") or "It gave no reason."
        return shorten(
            storable(str(cause).partition("Traceback (most recent call last)")[0]).strip(), _ERROR_LENGTH
        ) or ("It raised an exception.")

    def first(self, *names: str) -> Any:
        for name in names:
            if (value := self.attributes.get(name)) not in (None, ""):
                return value
        return None

    def text(self, *names: str) -> str:
        return value if isinstance(value := self.first(*names), str) else ""

    def number(self, *names: str) -> float | None:
        try:
            number = float(self.first(*names))
        except (TypeError, ValueError):
            return None
        return number if 0 <= number < _LARGEST_COUNT else None

    def count(self, *names: str) -> int | None:
        return None if (number := self.number(*names)) is None else int(number)


def tree(spans: Iterable[Span]) -> list[ReceivedSpan]:
    """Those whose parent is not among them. Each span counts once, and all are in the order in which they began."""
    by_id = {span.id: span for span in sorted(map(ReceivedSpan, spans), key=lambda span: span.order)}
    tops: list[ReceivedSpan] = []
    for span in by_id.values():
        parent = by_id.get(span.parent_id)
        (parent.children if parent and parent is not span else tops).append(span)
    return tops


def walk(tops: list[ReceivedSpan]) -> Iterator[ReceivedSpan]:
    """Each before its children."""
    waiting = tops[::-1]
    while waiting:
        yield (span := waiting.pop())
        waiting += reversed(span.children)


def json_in(value: Any) -> Any:
    """What an attribute holds, whether as a structure or as JSON in a string."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return from_json(value, allow_inf_nan=False)
        except ValueError:
            pass
    return value


def mapping_in(value: Any) -> Json:
    return found if isinstance(found := json_in(value), dict) else {}


def list_in(value: Any) -> list[Any]:
    found = json_in(value)
    return found if isinstance(found, list) else [] if found in (None, "") else [found]


def name_in(value: Any) -> str:
    return shorten(" ".join(storable(value).split()), limits.NAME_LENGTH) if isinstance(value, str) else ""


def _mapping(pairs: Iterable[KeyValue]) -> Json:
    return {pair.key: (value := pair.value).string_value or _value(value) for pair in pairs}


def _value(value: AnyValue) -> Any:
    match value.WhichOneof("value"):
        case "array_value":
            return [_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _mapping(value.kvlist_value.values)
        case "double_value":
            return value.double_value if math.isfinite(value.double_value) else None
        case None | "bytes_value":
            return None
        case kind:
            return getattr(value, kind)
