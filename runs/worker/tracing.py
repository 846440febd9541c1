"""A worker's runs as spans. No prompt, reply or argument goes into them.

Spans are exported in batches by a thread of the SDK's, which drops them when the collector cannot keep up.
"""

import os
from collections.abc import Sequence
from functools import cache

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Tracer

from runs.live.audience import Audience, Follower, Following
from swarmstudio.engine import events as ev
from swarmstudio.telemetry.spans import RunIds, RunSpans


@cache
def provider() -> TracerProvider:
    resource = Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME") or "swarmstudio"})
    made = TracerProvider(resource=resource, id_generator=RunIds(), shutdown_on_exit=False)
    made.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return made


class Tracing(Audience):
    def __init__(self, provider: TracerProvider) -> None:
        self._tracer = provider.get_tracer("swarmstudio")

    def follow(self, following: Following) -> Follower:
        return _Spans(self._tracer, following)


class _Spans(Follower):
    def __init__(self, tracer: Tracer, following: Following) -> None:
        run = following.run
        self._spans = RunSpans(tracer, following.graph, following.state, run.id, run.thread_id)

    def stored(self, events: Sequence[ev.Event], lines: Sequence[str]) -> None:
        self._spans.add(events)

    def close(self) -> None:
        self._spans.close()
