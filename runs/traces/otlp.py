"""OTLP over HTTP: its requests cut up by trace, and its responses. Requests are decoded in a bounded process."""

import base64
import gzip
import io
import json
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans, ScopeSpans, Span

from runs.traces import limits
from swarmstudio.text import shorten, storable

PROTOBUF, JSON = "application/x-protobuf", "application/json"

_IDS = ("traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id")
_SPANS_A_PORTION = 500
# gRPC's codes, which OTLP's errors carry over HTTP too.
_CODES = {400: 3, 401: 16, 403: 7, 405: 12, 413: 8, 415: 3, 429: 8, 503: 14}
_INTERNAL = 13


class BadExport(Exception):
    """Its arguments are a message and an HTTP status."""


@dataclass(frozen=True)
class Portion:
    """Some spans of one trace, from one request."""

    service: str
    trace_id: str
    span_ids: frozenset[bytes]
    size: int  # in bytes, before it was compressed
    data: bytes


@dataclass
class Export:
    portions: list[Portion] = field(default_factory=list)
    without_ids: int = 0  # spans that belong to no trace


def decode(body: bytes, content_type: str, gzipped: bool) -> Export:
    export = Export()
    traces: dict[tuple[str, bytes], list[tuple[ResourceSpans, ScopeSpans, Span]]] = defaultdict(list)
    for resource in _parsed(_inflated(body) if gzipped else body, content_type).resource_spans:
        service = _service_of(resource)
        for scope in resource.scope_spans:
            for span in scope.spans:
                if _is_id(span.trace_id, 16) and _is_id(span.span_id, 8):
                    traces[service, span.trace_id].append((resource, scope, span))
                else:
                    export.without_ids += 1
    if len(traces) > limits.TRACES_A_REQUEST:
        raise BadExport(f"A request can hold the spans of {limits.TRACES_A_REQUEST:,} traces at most.", 413)
    for (service, trace_id), spans in traces.items():
        for start in range(0, len(spans), _SPANS_A_PORTION):
            export.portions.append(_portion(service, trace_id, spans[start : start + _SPANS_A_PORTION]))
    return export


def spans_in(data: bytes) -> Iterator[Span]:
    """Those of one `Portion.data`."""
    for resource in ExportTraceServiceRequest.FromString(zlib.decompress(data)).resource_spans:
        for scope in resource.scope_spans:
            yield from scope.spans


def accepted(content_type: str, rejected: int, why: str) -> bytes:
    response = ExportTraceServiceResponse()
    if rejected:
        response.partial_success.rejected_spans, response.partial_success.error_message = rejected, why
    return _encoded(response, content_type)


def refusal(content_type: str, status: int, message: str) -> bytes:
    return _encoded(Status(code=_CODES.get(status, _INTERNAL), message=storable(message)), content_type)


def _encoded(message: Message, content_type: str) -> bytes:
    if content_type == JSON:
        return json.dumps(json_format.MessageToDict(message)).encode()
    return bytes(message.SerializeToString())


def _inflated(body: bytes) -> bytes:
    try:
        inflated = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limits.REQUEST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise BadExport(f"The body is not valid gzip: {error}.", 400) from None
    if len(inflated) > limits.REQUEST_BYTES:
        raise BadExport(limits.TOO_LARGE, 413)
    return inflated


def _parsed(body: bytes, content_type: str) -> ExportTraceServiceRequest:
    request = ExportTraceServiceRequest()
    try:
        if content_type != JSON:
            request.ParseFromString(body)
        elif isinstance(document := json.loads(body, object_hook=_with_base64_ids), dict):
            json_format.ParseDict(document, request, ignore_unknown_fields=True)
        else:
            raise ValueError("it is not a JSON object")
    except (DecodeError, json_format.ParseError, ValueError, TypeError, OverflowError, RecursionError) as error:
        cause = shorten(str(error), 300).rstrip(".")
        raise BadExport(f"The body is not an OTLP ExportTraceServiceRequest: {cause}.", 400) from None
    return request


def _with_base64_ids(fields: dict[str, Any]) -> dict[str, Any]:
    """OTLP writes ids in hex, which is where its JSON differs from protobuf's."""
    for name in _IDS:
        if isinstance(id := fields.get(name), str):
            try:
                fields[name] = base64.b64encode(bytes.fromhex(id)).decode()
            except ValueError:
                raise ValueError(f"a {name} is not written in hex") from None
    return fields


def _is_id(id: bytes, length: int) -> bool:
    return len(id) == length and any(id)


def _service_of(resource: ResourceSpans) -> str:
    name = next((pair.value.string_value for pair in resource.resource.attributes if pair.key == "service.name"), "")
    return shorten(storable(name).strip(), limits.NAME_LENGTH) or "unknown_service"


def _portion(service: str, trace_id: bytes, spans: list[tuple[ResourceSpans, ScopeSpans, Span]]) -> Portion:
    """It is a request again, in which each span still has its resource and its scope."""
    request = ExportTraceServiceRequest()
    last_resource = last_scope = None
    for resource, scope, span in spans:
        if resource is not last_resource:
            scopes = request.resource_spans.add(resource=resource.resource, schema_url=resource.schema_url).scope_spans
        if scope is not last_scope:
            kept = scopes.add(scope=scope.scope, schema_url=scope.schema_url).spans
        kept.append(span)
        last_resource, last_scope = resource, scope
    data = request.SerializeToString()
    ids = frozenset(span.span_id for *_, span in spans)
    return Portion(service, trace_id.hex(), ids, len(data), zlib.compress(data, level=1))
