import gzip
import json

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from swarmstudio import sdk
from tests.sdk.teams import solo
from tests.support.model_server import Say, call

TEAM = solo(look={"kind": "fixed", "reply": "A private result.", "approval": True})


def spans(website):
    for request in website.requests:
        body = request.body.encode(errors="surrogateescape")
        body = gzip.decompress(body) if request.headers.get("Content-Encoding") else body
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
            yield from resource.scope_spans[0].spans


def texts(span):
    return {attribute.key: attribute.value.string_value for attribute in span.attributes}


@pytest.fixture
def finish(model, model_server, monkeypatch):
    monkeypatch.setenv("SWARMSTUDIO_TOKEN", "a-token")
    model_server.script(Say(call("look")), "A private reply.")
    return lambda **options: sdk.resume(sdk.run(TEAM, "A private task.", model=model, **options), True)


def test_a_studio_gets_one_trace_with_what_was_said_and_no_other_key(finish, website, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-collector-key=theirs")
    monkeypatch.setenv("OTEL_TRACES_SAMPLER", "always_off")
    result = finish(studio=website.url(""))

    _, tool, last_call, _, root = sent = list(spans(website))
    assert {span.trace_id.hex() for span in sent} == {result.id.replace("-", "")}
    assert texts(tool)["gen_ai.tool.call.result"] == "A private result."
    shown = json.loads(texts(last_call)["gen_ai.input.messages"])
    assert [message["role"] for message in shown] == ["user", "assistant", "tool"]
    assert "A private reply." in texts(root)["gen_ai.output.messages"]
    assert {(each.target, each.headers["Authorization"]) for each in website.requests} == {
        ("/v1/traces", "Bearer a-token")
    }
    assert not any("theirs" in str(each.headers) for each in website.requests)


def test_a_studio_that_refuses_does_not_fail_the_run(finish, website, caplog):
    website.serve("/v1/traces", status=401)
    assert finish(studio=website.url("")).status == "completed"
    assert "It refused SWARMSTUDIO_TOKEN" in caplog.text


@pytest.mark.parametrize("capture", ["", "true"])
def test_a_collector_gets_text_only_if_asked(capture, finish, website, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", website.url(""))
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", capture)
    finish()
    assert len(sent := list(spans(website))) == 5
    assert ("private" in str(sent)) == bool(capture)
