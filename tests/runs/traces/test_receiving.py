import base64
import gzip
import json
import random
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone
from google.protobuf import json_format
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from designer.actions import create_team, delete_team
from designer.models import Team
from runs.actions import delete_run
from runs.guests.tokens import issue_team_token
from runs.models import Run
from runs.review.actions import review_run
from runs.traces import jobs, limits, otlp, reader, readings, store
from runs.traces.models import SpanBatch, Trace
from tests.runs.traces.conftest import Sender
from tests.runs.traces.spans import (
    OUTPUT,
    PATH,
    RECORDED,
    SWARMS,
    TASK,
    agent,
    chat,
    flatten,
    request,
    with_attributes,
    workflow,
)

pytestmark = pytest.mark.slow


def result(program):
    """All that is stored of the one run and its team, less what differs between two copies of it."""
    (run,) = program.get("/runs?source=trace")["items"]
    stored = Run.objects.get()
    same = {
        key: value for key, value in program.get(f"/runs/{run['id']}").items() if key not in ("id", "url", "thread")
    }
    tags = sorted(stored.tags.values_list("kind", "value"))
    return same, program.get(f"/runs/{run['id']}/events")["events"], tags, stored.version.document


def in_shuffled_orders(program, bodies):
    shuffled = random.Random(1).sample(bodies * 2, 2 * len(bodies))
    results = []
    for order in (bodies, bodies[::-1], shuffled):
        for run in Run.objects.all():
            delete_run(run, None)
        for body in order:
            assert program.post(body).status_code == 200
        results.append(result(program))
    assert results[0] == results[1] == results[2]
    assert SpanBatch.objects.count() == len(bodies)
    return results[0]


def go_quiet():
    past = timezone.now() - timedelta(hours=1)
    Trace.objects.exclude(due=None).update(heard=past, due=past)
    jobs.read_what_is_due()


@pytest.mark.parametrize("swarm", SWARMS)
def test_spans_that_come_in_any_order_and_twice_give_one_run(program, swarm):
    spans = flatten(swarm())
    run, _, _, graph = in_shuffled_orders(program, [request(spans[at : at + 3]) for at in range(0, len(spans), 3)])
    assert (run["status"], run["task"], run["node_history"], run["output"]) == ("completed", TASK, PATH, OUTPUT)
    assert run["usage"] == {"model_calls": 5, "input_tokens": 500, "output_tokens": 100}
    assert json.loads(graph) == {
        "name": "shop",
        "nodes": {"desk": {}, "stock": {}, "delivery": {}},
        "edges": [{"from": "desk", "to": "stock"}, {"from": "stock", "to": "delivery"}],
    }


@pytest.mark.parametrize("folder", RECORDED, ids=lambda folder: folder.name)
def test_recorded_requests_give_one_run_in_any_order(program, folder):
    run, *_ = in_shuffled_orders(program, [path.read_bytes() for path in sorted(folder.glob("*.binpb"))])
    assert (run["status"], run["node_history"]) == ("completed", ["general", "flight", "hotel"])


def as_json(body):
    def in_hex(fields):
        ids = {key: fields[key] for key in ("traceId", "spanId", "parentSpanId") if key in fields}
        return fields | {key: base64.b64decode(id).hex().upper() for key, id in ids.items()} | {"futureField": 1}

    text = json_format.MessageToJson(ExportTraceServiceRequest.FromString(body), use_integers_for_enums=True)
    return json.dumps(json.loads(text, object_hook=in_hex)).encode()


def test_json_and_gzip_give_what_protobuf_does(program):
    body = request(flatten(with_attributes()))
    program.post(body)
    expected = result(program)
    for content_type, sent, answer in ((otlp.PROTOBUF, body, b""), (otlp.JSON, as_json(body), b"{}")):
        for encoding, encoded in (("identity", sent), ("gzip", gzip.compress(sent))):
            delete_run(Run.objects.get(), None)
            response = program.post(encoded, content_type, **{"Content-Encoding": encoding})
            assert (response.status_code, response["Content-Type"], response.content) == (200, content_type, answer)
            assert result(program) == expected


def test_bad_requests_are_refused_in_the_shape_that_they_came_in(program):
    zipped = {"Content-Encoding": "gzip"}
    bad_id = json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [{"traceId": "zz"}]}]}]})
    for body, content_type, headers, status, cause in [
        (b"\xff\xff\xff", otlp.PROTOBUF, {}, 400, "not an OTLP"),
        (b"plain", otlp.PROTOBUF, zipped, 400, "not valid gzip"),
        (gzip.compress(request([]))[:-9], otlp.PROTOBUF, zipped, 400, "not valid gzip"),
        (gzip.compress(bytes(limits.REQUEST_BYTES + 1)), otlp.PROTOBUF, zipped, 413, "32 MB"),
        (request([]), otlp.PROTOBUF, {"Content-Encoding": "br"}, 415, "gzip"),
        (b"{", otlp.JSON, {}, 400, "not an OTLP"),
        (b"[]", otlp.JSON, {}, 400, "not a JSON object"),
        (b'{"resourceSpans": [4]}', otlp.JSON, {}, 400, "not an OTLP"),
        (b'{"resourceSpans": [{"scopeSpans": [{"spans": [{"kind": 1e999}]}]}]}', otlp.JSON, {}, 400, "not an OTLP"),
        (bad_id, otlp.JSON, {}, 400, "traceId is not written in hex"),
        (b"spans", "text/plain", {}, 415, "application/x-protobuf"),
    ]:
        response = program.post(body, content_type, **headers)
        is_protobuf = content_type == otlp.PROTOBUF
        message = Status.FromString(response.content).message if is_protobuf else response.json()["message"]
        assert (response.status_code, cause in message) == (status, True), message
    assert program.post(request([])).status_code == 200
    assert not Team.objects.exists()


def test_only_a_users_token_sends_traces(owner, client):
    team = create_team(owner, {"name": "Ours", "nodes": {"a": {"prompt": "Hi."}}}, publish=True)
    body, team_token = request(flatten(with_attributes())), issue_team_token(team, owner, "T")[0]
    client.force_login(owner)
    senders = [
        Client(),
        *(Client(headers={"Authorization": f"Bearer {each}"}) for each in ("wrong", team_token)),
        client,
    ]
    assert [sender.post("/v1/traces", body, otlp.PROTOBUF).status_code for sender in senders] == [401, 401, 403, 403]
    assert not Run.objects.exists()


def test_each_user_and_service_has_its_own_team_even_for_one_trace_id(program, owner, stranger):
    spans = flatten(with_attributes())
    program.send(spans)
    program.send(spans, "warehouse")
    program.send(flatten(with_attributes()))
    Sender(stranger).send(spans[:2])
    found = sorted(Run.objects.values_list("owner__username", "team__name", "status"))
    assert found == [
        *[("owner", "shop", "completed")] * 2,
        ("owner", "warehouse", "completed"),
        ("stranger", "shop", "running"),
    ]
    assert Team.objects.count() == 3


def rejected(response):
    partial = ExportTraceServiceResponse.FromString(response.content).partial_success
    return partial.rejected_spans, partial.error_message


def test_spans_past_a_limit_are_counted_in_the_answer_and_the_rest_are_kept(program, owner, monkeypatch):
    monkeypatch.setattr(limits, "SPANS_A_TRACE", 10)
    monkeypatch.setattr(limits, "SERVICES_A_USER", 1)
    spans = flatten(with_attributes())
    program.send(spans[:9])
    assert rejected(program.post(request(spans))) == (len(spans) - 9, limits.TRACE_FULL)
    run = Run.objects.get()
    assert (run.reason, run.node_history[:2], "The rest were refused" in run.message) == ("incomplete", PATH[:2], True)

    assert rejected(program.post(request(spans[:2], "another"))) == (2, limits.TOO_MANY_SERVICES)
    delete_team(run.team, owner)
    spans[1].span_id = bytes(8)
    assert rejected(program.post(request(spans[:2], "another")))[0] == 1
    assert Run.objects.filter(team__name="another").exists()


def test_a_deleted_team_comes_back_with_its_next_trace(program, owner):
    program.send(flatten(with_attributes()))
    delete_team(Team.objects.get(), owner)
    program.send(flatten(with_attributes()))
    assert (Team.objects.get().deleted_at, Run.objects.count()) == (None, 2)


def test_a_run_whose_root_never_comes_says_so_and_is_corrected_if_it_does(program, owner):
    *rest, root = flatten(with_attributes())
    program.send(rest)
    jobs.read_what_is_due()
    assert Run.objects.get().status == "running"
    go_quiet()
    run = Run.objects.get()
    assert (run.status, run.reason, run.node_history) == ("failed", "incomplete", PATH)
    assert "root span has not arrived" in run.message
    assert Trace.objects.get().due is None

    review_run(run, owner, "good")
    program.send([root])
    run.refresh_from_db()
    assert (run.status, run.message, run.task, run.reviews.get().verdict) == ("completed", "", TASK, "good")
    assert [found["id"] for found in program.get("/runs?q=kettle")["items"]] == [str(run.id)]


def test_a_review_of_a_turn_follows_it_when_late_spans_put_others_before(program, owner):
    spans = flatten(with_attributes())
    program.send(spans[3:])
    run = Run.objects.get()
    assert run.node_history == PATH[1:]
    for turn, node in enumerate(run.node_history, 1):
        review_run(run, owner, note=node, turn=turn)
    program.send(spans[:3])
    assert list(run.reviews.values_list("turn", "note")) == [(2, "stock"), (3, "delivery")]


def test_a_better_reader_reads_old_runs_again_and_keeps_their_reviews(program, owner, monkeypatch):
    program.send(flatten(with_attributes()))
    expected, run = result(program), Run.objects.get()
    review_run(run, owner, "bad", "Too slow.")
    # As a poorer reader left it.
    Run.objects.update(output="", node_history=["desk"])
    run.events.filter(seq__gt=4).delete()
    Trace.objects.update(digest="of that reading")

    monkeypatch.setattr(reader, "VERSION", reader.VERSION + 1)
    jobs.read_again_with_a_better_reader()
    jobs.read_what_is_due()
    assert (result(program), run.reviews.get().note) == (expected, "Too slow.")
    jobs.read_again_with_a_better_reader()
    assert Trace.objects.get().due is None


def test_a_slow_reading_of_fewer_spans_does_not_replace_a_later_one(program, owner):
    spans = flatten(with_attributes())
    early = store.keep(owner, otlp.decode(request(spans[:3]), otlp.PROTOBUF, False).portions).to_read
    (stale,) = readings._readings(early, [False])
    program.send(spans[3:])
    readings._write(owner.id, [(early[0], False, stale)])
    assert Run.objects.get().status == "completed"


def test_spans_that_were_kept_by_a_request_that_died_are_read_by_a_worker(owner):
    store.keep(owner, otlp.decode(request(flatten(with_attributes())), otlp.PROTOBUF, False).portions)
    assert not Run.objects.exists()
    go_quiet()
    assert Run.objects.get().node_history == PATH


def test_a_large_trace_is_not_read_again_for_each_span(program):
    spans = flatten(workflow(0, 400, agent("a", 0, 400, *(chat(at, at + 1, "More.") for at in range(300)))))
    program.send(spans[:-2])
    program.send(spans[-2:-1])
    program.send(spans[-1:])
    assert Run.objects.values_list("reading", "status").get() == (1, "running")
    assert Trace.objects.get().due < timezone.now() + timedelta(seconds=2)
    Trace.objects.update(due=timezone.now())
    jobs.read_what_is_due()
    assert Run.objects.values_list("reading", "status", "model_calls").get() == (2, "completed", 300)


def test_a_trace_that_the_reader_fails_on_says_so_and_spares_the_others(program):
    nested = chat(0, 1, "Deep.")
    for depth in range(600):
        nested = agent(f"a{depth}", 0, 1, chat(0, 0), nested)
    program.send([*flatten(nested), *flatten(with_attributes())])
    assert sorted(Run.objects.values_list("status", "reason")) == [("completed", "answered"), ("failed", "incomplete")]
