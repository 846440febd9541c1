"""OpenTelemetry spans. Nothing is imported, let alone sent, unless an endpoint is set."""

import threading

from runs.live.audience import Audience
from swarmstudio.telemetry import has_endpoint

FLUSH_SECONDS = 0.3


def audiences() -> list[Audience]:
    if not has_endpoint():
        return []
    from runs.worker.tracing import Tracing, provider

    return [Tracing(provider())]


def flush() -> None:
    """At exit. A collector that hangs is not waited for."""
    if has_endpoint():
        from runs.worker.tracing import provider

        sender = threading.Thread(target=provider().force_flush, daemon=True)
        sender.start()
        sender.join(FLUSH_SECONDS)
