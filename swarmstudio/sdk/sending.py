"""Sending a run as spans: to a studio with all that was said, or to the collector of the OTEL variables without it."""

import gzip
import logging
import os
import time
from collections.abc import Sequence
from functools import cache

import httpx
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from swarmstudio import environment, telemetry
from swarmstudio.engine import events as ev
from swarmstudio.errors import Refused
from swarmstudio.providers.variables import key_problem
from swarmstudio.sdk.execution import Execution
from swarmstudio.telemetry.spans import RunIds, RunSpans

logger = logging.getLogger(__name__)

CONTENT_VARIABLE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_SPANS_A_REQUEST = 32  # each may hold a whole prompt
_MOST_UNSENT = 20_000
_DELAY_MILLISECONDS = 500
_RETRY_SECONDS = (1, 2, 4)
_PROBLEMS = dict.fromkeys((401, 403), "It refused SWARMSTUDIO_TOKEN, which must be a user's API token.")


class TraceSender:
    def __init__(self, execution: Execution, provider: TracerProvider, with_content: bool) -> None:
        self._provider = provider
        tracer = provider.get_tracer("swarmstudio")
        self._spans = RunSpans(tracer, execution.graph, execution.state, execution.id, execution.thread, with_content)

    def add(self, events: Sequence[ev.Event]) -> None:
        self._spans.add(events)
        if isinstance(events[-1], ev.RunEnded):
            self._spans.close()

    def flush(self) -> None:
        self._provider.force_flush()


def sender(execution: Execution, studio: bool | str) -> TraceSender:
    service = os.environ.get("OTEL_SERVICE_NAME") or execution.graph.team.name
    if studio:
        return TraceSender(execution, _to_studio(service, _address(studio), _token()), with_content=True)
    endpoints = tuple(os.environ.get(name) for name in telemetry.ENDPOINT_VARIABLES)
    with_content = os.environ.get(CONTENT_VARIABLE, "").lower() in ("true", "span_only", "span_and_event")
    return TraceSender(execution, _to_collector(service, endpoints), with_content)


def _address(studio: bool | str) -> str:
    found = environment.origin_of(studio) if isinstance(studio, str) else environment.origin("SWARMSTUDIO_URL")
    if not found:
        raise Refused('Pass an address with no path, such as studio="http://127.0.0.1:8000", or set SWARMSTUDIO_URL.')
    return found


def _token() -> str:
    if not (token := environment.text("SWARMSTUDIO_TOKEN")):
        raise Refused("To send a run to a studio, set SWARMSTUDIO_TOKEN to your API token there.")
    if problem := key_problem(token):
        raise Refused(f"SWARMSTUDIO_TOKEN {problem}.")
    return token


class _StudioExporter(SpanExporter):
    """OTLP's own exporter would also send the studio the headers that the OTEL variables hold for a collector."""

    def __init__(self, address: str, token: str) -> None:
        self._address = address
        body = {"Content-Type": "application/x-protobuf", "Content-Encoding": "gzip"}
        self._http = httpx.Client(base_url=address, headers={"Authorization": f"Bearer {token}", **body}, timeout=30)

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        try:
            answer = self._post(gzip.compress(encode_spans(spans).SerializeToString(), 1))
        except httpx.HTTPError as error:
            problem = f"It cannot be reached: {error}"
        else:
            if answer.is_success:
                return SpanExportResult.SUCCESS
            problem = _PROBLEMS.get(answer.status_code, f"It answered {answer.status_code} {answer.reason_phrase}.")
        logger.warning("A run was not sent to the studio at %s. %s", self._address, problem)
        return SpanExportResult.FAILURE

    def shutdown(self) -> None:
        self._http.close()

    def _post(self, body: bytes) -> httpx.Response:
        for seconds in _RETRY_SECONDS:
            answer = self._http.post("/v1/traces", content=body)
            if answer.status_code not in (429, 502, 503, 504):
                return answer
            time.sleep(seconds)
        return self._http.post("/v1/traces", content=body)


@cache
def _to_studio(service: str, address: str, token: str) -> TracerProvider:
    """The program's sampling and limits are for its own traces, and would leave gaps in a run."""
    limits = SpanLimits(max_events=SpanLimits.UNSET, max_span_attribute_length=SpanLimits.UNSET)
    provider = TracerProvider(ALWAYS_ON, _resource(service), id_generator=RunIds(), span_limits=limits)
    exporter = _StudioExporter(address, token)
    provider.add_span_processor(BatchSpanProcessor(exporter, _MOST_UNSENT, _DELAY_MILLISECONDS, _SPANS_A_REQUEST))
    return provider


@cache
def _to_collector(service: str, endpoints: tuple[str | None, ...]) -> TracerProvider:
    """The exporter reads `endpoints` from the variables itself."""
    provider = TracerProvider(resource=_resource(service), id_generator=RunIds())
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), max_export_batch_size=_SPANS_A_REQUEST))
    return provider


def _resource(service: str) -> Resource:
    return Resource.create({"service.name": service})
