import socket

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from runs.actions import start_run
from runs.worker import telemetry
from runs.worker.local import LocalWorker
from runs.worker.tracing import Tracing
from swarmstudio.telemetry.spans import RunIds
from tests.runs.teams import PAIR, version_of
from tests.support.model_server import Fail, Say, call, handoff


def test_runs_turns_and_calls_are_spans_without_their_text(owner, model_server, transactional_db):
    exporter, provider = InMemorySpanExporter(), TracerProvider(id_generator=RunIds())
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    team = PAIR | {
        "nodes": {"a": {"tools": ["look"]}, "b": {}},
        "tools": {"look": {"kind": "fixed", "reply": "private"}},
    }
    model_server.script(Say(call("look")), Say(handoff("b", "private")), Fail(401))

    with LocalWorker([Tracing(provider)]) as worker:
        run = start_run(owner, version_of(owner, team), "A private task.", model=model_server.connect("gemini"))
        worker.wait()

    spans = exporter.get_finished_spans()
    names = {span.context.span_id: span.name for span in spans}
    assert [(span.name, span.parent and names[span.parent.span_id]) for span in spans] == [
        ("chat test-model", "invoke_agent a"),
        ("execute_tool look", "invoke_agent a"),
        ("chat test-model", "invoke_agent a"),
        ("invoke_agent a", "invoke_workflow Pair"),
        ("chat test-model", "invoke_agent b"),
        ("invoke_agent b", "invoke_workflow Pair"),
        ("invoke_workflow Pair", None),
    ]
    assert {span.context.trace_id for span in spans} == {run.id.int}
    assert (spans[0].attributes["gen_ai.usage.input_tokens"], spans[-1].attributes["error.type"]) == (10, "model_error")
    assert spans[0].attributes["gen_ai.response.finish_reasons"] == ("tool_calls",)
    assert spans[0].attributes["gen_ai.provider.name"] == "gcp.gemini"
    assert "private" not in "".join(span.to_json() for span in spans)


def test_tracing_is_off_without_an_endpoint():
    assert telemetry.audiences() == []


def test_spans_go_to_the_endpoint_and_a_collector_that_never_answers_holds_nothing_up(make_studio):
    with socket.create_server(("127.0.0.1", 0)) as collector:
        endpoint = f"http://127.0.0.1:{collector.getsockname()[1]}"
        otel = {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint, "OTEL_EXPORTER_OTLP_TIMEOUT": "1000", "NO_PROXY": "127.0.0.1"}
        studio = make_studio(otel | {"OTEL_BSP_SCHEDULE_DELAY": "50"}, start=False)

        done = studio.command("run", "two-languages", "Hola", timeout=100)

        assert done.returncode == 0, done.stderr
        collector.settimeout(10)
        with collector.accept()[0] as request:
            assert request.recv(100).startswith(b"POST /v1/traces")
