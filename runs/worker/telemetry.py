"""OpenTelemetry spans. Nothing is imported, let alone sent, unless an endpoint is set."""

import os
import threading

from runs.live.audience import Audience

ENDPOINT_VARIABLES = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
FLUSH_SECONDS = 0.3


def audiences() -> list[Audience]:
    if not _is_on():
        return []
    from runs.worker.tracing import Tracing, provider

    return [Tracing(provider())]


def flush() -> None:
    """At exit. A collector that hangs is not waited for."""
    if _is_on():
        from runs.worker.tracing import provider

        sender = threading.Thread(target=provider().force_flush, daemon=True)
        sender.start()
        sender.join(FLUSH_SECONDS)


def _is_on() -> bool:
    return any(os.environ.get(name) for name in ENDPOINT_VARIABLES)
