import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from designer.actions import delete_team
from runs.models import Run
from runs.store import log
from runs.triggers import actions
from runs.triggers.models import Trigger
from tests.support.documents import docx, paragraph, pdf

JSON, FORM = "application/json", "application/x-www-form-urlencoded"
ISSUE = '{"task": "deploy", "issue": {"title": "Leak", "labels": ["urgent"]}}'


def post(url, body="Hello.", kind="text/plain", **headers):
    return Client(enforce_csrf_checks=True).generic("POST", url, body, kind, headers=headers)


def started(answer):
    assert answer.status_code == 202, answer.text
    start = log.read(answer.json()["id"])[0]
    return start.task, start.inputs["topic"]


@pytest.fixture
def url(add):
    return add(kind="webhook").json()["url"]


@pytest.mark.parametrize(
    ("kind", "body", "task", "topic"),
    [
        ("text/plain", "Grüße {topic}".encode(), "Grüße {topic}", "anything"),
        ("text/plain; charset=latin-1", "Grüße".encode("latin-1"), "Grüße", "anything"),
        ("text/csv", "a,b".encode("utf-16"), "a,b", "anything"),
        ("application/xml", b"<a>\0</a>", "<a>�</a>", "anything"),
        (JSON, ISSUE, ISSUE, "anything"),
        (JSON, '{"task": "Go.", "inputs": {"topic": "tea"}}', "Go.", "tea"),
        (JSON, '{"task": "Go.", "topic": 7}', "Go.", "7"),
        (JSON, '{"topic": "tea"}', '{"topic": "tea"}', "tea"),
        (JSON, '["caf\\u00e9"]', '["café"]', "anything"),
        (JSON, "{broken", "{broken", "anything"),
        pytest.param(JSON, "[" * 5000, "[" * 5000, "anything", id="deep"),
        (FORM, "task=Go+on.&topic=green+tea", "Go on.", "green tea"),
        (FORM, "From=1&Tag=a&Tag=b", '{"From": "1", "Tag": ["a", "b"]}', "anything"),
        (FORM, "Is a=b & c?", "Is a=b & c?", "anything"),
        (FORM, '{"task":"a=b"}', "a=b", "anything"),
        ("image/png", b"\x89PNG", "[image/png, 4 bytes: not text, so it is left out]", "anything"),
    ],
)
def test_a_body_of_any_type_becomes_the_task_or_fills_inputs(url, kind, body, task, topic):
    assert started(post(url, body, kind)) == (task, topic)


def test_a_multipart_form_is_read_by_its_fields(url):
    assert started(Client().post(url, {"task": "Go.", "topic": "tea"})) == ("Go.", "tea")


@pytest.mark.slow
def test_a_document_is_read_as_a_body_and_in_a_form(url):
    word = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
    assert "Invoice 17" in started(post(url, pdf("Invoice 17"), "application/octet-stream"))[0]
    assert "Letter 18" in started(post(url, docx(paragraph("Letter 18")), word))[0]
    assert post(url, b"%PDF-broken", "application/pdf").json()["error"]["code"] == "unreadable"
    files = {"bill": SimpleUploadedFile("a.pdf", pdf("Invoice 19")), "logo": SimpleUploadedFile("a.png", b"\x89PNG\0")}
    task = json.loads(started(Client().post(url, files))[0])
    assert ("Invoice 19" in task["bill"], "a.png is left out" in task["logo"]) == (True, True)


@pytest.mark.parametrize(
    ("trigger", "body", "expected"),
    [
        ({"task": "Triage {body.issue.title}{body.absent}."}, ISSUE, ("Triage Leak.", "anything")),
        ({"task": "Triage.", "inputs": {"topic": "{body.issue.labels.0}"}}, ISSUE, ("Triage.", "urgent")),
        ({"task": "Triage this:"}, ISSUE, (f"Triage this:\n\n{ISSUE}", "anything")),
        ({"task": "Go."}, "", ("Go.", "anything")),
        ({"task": "Go."}, '{"topic": "tea"}', ("Go.", "tea")),
        ({"task": "Go.", "inputs": {"topic": "fixed"}}, '{"inputs": {"topic": "tea"}}', ("Go.", "fixed")),
        ({"task": "{body.a} {body.b}"}, '{"a": "{body.b}", "b": "x"}', ("{body.b} x", "anything")),
    ],
)
def test_a_trigger_says_where_the_body_goes(add, trigger, body, expected):
    assert started(post(add(kind="webhook", **trigger).json()["url"], body, JSON)) == expected


@pytest.mark.parametrize("header", ["Idempotency-Key", "webhook-id", "X-GitHub-Delivery"])
def test_a_retry_starts_no_second_run(add, url, header):
    ids = [post(url, **{header: key}).json()["id"] for key in ("one", "one", "two" * 200)]
    assert ids[0] == ids[1] != ids[2]
    assert post(url, "Another body.", **{header: "one"}).status_code == 409
    assert post(add(kind="webhook").json()["url"], **{header: "one"}).json()["id"] not in ids
    assert Run.objects.count() == 3


def test_a_retry_starts_no_run_after_the_first_was_deleted(url):
    first = post(url, **{"webhook-id": "one"}).json()
    Run.objects.all().delete()
    retry = post(url, **{"webhook-id": "one"})
    assert (retry.status_code, retry.json(), Run.objects.exists()) == (202, first, False)


def test_an_empty_or_huge_body_is_refused_with_its_cause(add, url):
    assert post(url, "").json()["error"]["code"] == "empty_task"
    assert post(url, "x" * 1_000_001).status_code == 413
    assert post(add(kind="webhook", task="{body}" * 1000).json()["url"], "x" * 900_000).status_code == 413
    assert ("over 1 MB" in Trigger.objects.last().problem, Run.objects.exists()) == (True, False)


def test_an_address_works_only_while_it_should(url, team, owner, client):
    trigger = Trigger.objects.get()
    assert url.rpartition("/")[2] not in json.dumps(list(Trigger.objects.values()), default=str)
    assert (Client().get(url).status_code, post(url + "x").status_code) == (405, 404)
    client.patch(f"/api/v1/teams/{team.id}/triggers/{trigger.id}", {"paused": True}, JSON)
    assert post(url).json()["error"]["code"] == "paused"
    actions.change(team, owner, trigger.id, {"paused": False})
    newer = actions.replace_address(team, owner, trigger.id)
    assert (post(url).status_code, post(newer).status_code) == (404, 202)
    delete_team(team, owner)
    assert (post(newer).status_code, Run.objects.count()) == (404, 1)
