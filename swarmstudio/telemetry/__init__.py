"""Runs as OpenTelemetry spans. Importing this package loads none of OpenTelemetry."""

import os

ENDPOINT_VARIABLES = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


def has_endpoint() -> bool:
    return any(os.environ.get(name) for name in ENDPOINT_VARIABLES)
