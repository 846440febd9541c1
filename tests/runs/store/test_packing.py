"""A thread is stored once, and what is deleted is gone from prompts, logs, forks, exports and the database."""

import asyncio
import io
import json
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import transaction
from django.db.models import Sum
from django.db.models.functions import Length

from runs import actions
from runs.inspector import details, export
from runs.live.audience import Follower
from runs.models import EventRow, Memory, Run
from runs.review import actions as review
from runs.store import log
from runs.worker import rights
from runs.worker.gate import Gate as ModelGate
from runs.worker.local import LocalWorker
from swarmstudio.backup import archive, tables
from swarmstudio.backup.actions import back_up
from swarmstudio.content import store as content
from swarmstudio.content.models import Content
from swarmstudio.engine.events import Answered, Exchange
from swarmstudio.engine.forks import Change
from tests.runs.teams import KEEPER, SOLO
from tests.support.model_server import Gate, Say, call
from tests.support.runs import finish
from tests.support.waiting import wait_for

FACT = 'Takes "Zoloft",\n\n[Now] daily 每天'
ASKER = {"name": "Asker", "nodes": {"a": {"prompt": "You are a.", "tools": ["ask_user", "remember"]}}}


@pytest.fixture
def chat(owner, run_now, model_server):
    """Sends messages as one thread, and gives their runs."""
    model_server.connect(default=True)
    model_server.answer(lambda seen: "Noted.")

    def send(*tasks, team=SOLO, after=None):
        runs = [after] if after else []
        for task in tasks:
            last = runs[-1] if runs else None
            runs.append(run_now(owner, last.version if last else team, task, thread=last and last.thread))
        return runs[bool(after) :]

    return send


def requests_of(run):
    return [details.sent(run, event.seq)[1] for event in log.select(run.id, type="model_called")]


def everything():
    rows = [
        row for app in ("runs", "content") for m in apps.get_app_config(app).get_models() for row in m.objects.values()
    ]
    return str([bytes(v) if isinstance(v, memoryview) else v for row in rows for v in row.values()])


def exported(run):
    return export.FORMATS["json"].write(run)


def test_a_message_stores_as_much_late_in_a_thread_as_early(chat):
    runs = chat(*(f"Message {number}. " + "word " * 100 for number in range(10, 22)))
    early, late = (run.events.aggregate(size=Sum(Length("body")))["size"] for run in (runs[2], runs[-1]))
    assert late < early + 50
    assert Content.objects.count() == 2 * 11  # each exchange, and the form in which it is sent


def test_a_large_text_is_stored_once_and_goes_with_its_last_run(owner, chat):
    text = "A long document. " * 500
    (first,), (second,) = chat(text), chat(text)
    assert not EventRow.objects.filter(body__contains="A long document").exists()
    assert Content.objects.count() == 2  # the task, and the message that held it
    actions.delete_run(first, owner)
    assert log.read(second.id)[0].task == text
    actions.delete_run(second, owner)
    assert not Content.objects.exists()


@pytest.mark.parametrize("provider", ["openai", "ollama", "anthropic"])
def test_what_it_saw_is_exact_for_what_survives_and_marks_the_rest(owner, chat, model_server, provider):
    from designer.connections.models import Connection

    Connection.objects.all().delete()
    model_server.connect(default=True, provider=provider)
    _, secret, _, last = chat("One.", "My PIN is 4711-x.", "One.", r'Four: \u0000c0 "quoted".')
    seen = model_server.requests[-1].body
    assert requests_of(last) == [seen]

    actions.delete_run(secret, owner)

    (now,) = requests_of(last)
    at = next(index for index, message in enumerate(seen["messages"]) if "4711-x" in str(message))
    assert [message["content"] for message in now["messages"][at : at + 2]] == ["[deleted]"] * 2
    now["messages"][at : at + 2] = seen["messages"][at : at + 2]
    assert now == seen
    assert details.model_call(last, log.select(last.id, type="model_called")[0].seq)["has_gaps"]
    assert [exchange.task for exchange in log.read(last.id)[0].history] == ["One.", "One."]


def test_a_deleted_run_is_gone_from_the_thread_its_forks_and_the_database(owner, chat, model_server):
    secret, _, last = chat("My PIN is 4711-x.", "I like tea.", "Thanks.")
    fork = actions.fork_run(last, owner, Change(turn=1, redo=True))
    finish(fork)
    assert "4711-x" in model_server.requests[-1].text

    actions.delete_run(secret, owner)

    assert "4711-x" not in everything()
    for run in (last, fork):
        assert "4711-x" not in exported(run) and "I like tea." in exported(run)
        chat("And now?", after=run)
        assert "4711-x" not in model_server.requests[-1].text and "I like tea." in model_server.requests[-1].text


def test_a_run_that_waits_goes_on_without_what_was_deleted_meanwhile(owner, chat, model_server):
    (secret,) = chat("My PIN is 4711-x.", team=ASKER)
    model_server.script(Say(call("remember", key="drug", value=FACT)), Say(call("ask_user", question="Sure?")))
    (waiting,) = chat("Go on.", after=secret)
    actions.delete_run(secret, owner)
    actions.forget(owner, Memory.objects.all())

    finish(actions.answer_run(waiting, owner, Answered(id="q1", text="Yes")))

    for gone in ("4711-x", "Zoloft"):
        assert gone not in str(model_server.requests[-1].body) + everything()


def test_what_is_deleted_while_a_run_is_at_work_is_not_stored_again(owner, chat, model_server):
    model_server.script(Say(call("remember", key="drug", value=FACT, scope="user")))
    (secret,) = chat("My PIN is 4711-x.", team=KEEPER)

    def delete_then_go_on(seen):
        if not Memory.objects.filter(key="drug"):
            return "Done."
        actions.delete_run(secret, owner)
        actions.forget(owner, Memory.objects.all())
        return Say(call("remember", key="seat", value="aisle"))

    model_server.answer(delete_then_go_on)
    (run,) = chat("Go on.", after=secret)

    assert run.output == "Done."
    assert "4711-x" not in everything() and "Zoloft" not in everything()


@pytest.mark.parametrize("is_queued", [False, True])
def test_a_run_at_work_stops_sending_what_is_deleted(owner, chat, model_server, monkeypatch, is_queued):
    monkeypatch.setattr(rights, "CHECK_SECONDS", 0.05)
    model_server.script(Say(call("remember", key="drug", value=FACT, scope="user")))
    kept, secret = chat("I like tea.", "My PIN is 4711-x.", team=KEEPER)
    gate, states = Gate(), []
    notes = call("remember", key="card", value="Visa-99"), call("remember", key="seat", value="aisle")
    second = Say(call("remember", key="meal", value="fish"), gate=gate)
    model_server.script(Say(*notes), second)
    admit = ModelGate.admit

    @asynccontextmanager
    async def queue_the_second_call(*arguments):
        if len(model_server.requests) == before + 1:
            gate.reached.set()
            await asyncio.to_thread(gate.released.wait, 30)
        async with admit(*arguments):
            yield

    if is_queued:
        monkeypatch.setattr(ModelGate, "admit", queue_the_second_call)
    before = len(model_server.requests)
    with LocalWorker([SimpleNamespace(follow=lambda run: states.append(run.state) or Follower())]) as worker:
        actions.start_run(owner, kept.version, "Go on.", thread=kept.thread)
        assert gate.reached.wait(30)
        wait_for(lambda: Memory.objects.filter(key="card").exists())
        actions.delete_run(secret, owner)
        actions.forget(owner, Memory.objects.filter(key__in=["drug", "card"]))
        wait_for(lambda: len(states[0].start.history) == 1 and "Zoloft" not in str(states[0].memory))
        sent = len(model_server.requests)
        gate.released.set()
        assert worker.wait(60)

    deleted = ("4711-x", "Zoloft", "Visa-99")
    first, *later = (json.dumps(seen.body) for seen in (model_server.requests[before], *model_server.requests[sent:]))
    assert "4711-x" in first and "Zoloft" in first and len(later) == 1 + is_queued
    assert all("I like tea." in body and "aisle" in body for body in later)
    assert [text for text in deleted if text in "".join(later) + everything()] == []


@pytest.mark.parametrize("provider", ["openai", "ollama", "anthropic"])
def test_a_deleted_fact_is_gone_from_every_log_fork_and_prompt(owner, chat, model_server, provider):
    from designer.connections.models import Connection

    Connection.objects.all().delete()
    model_server.connect(default=True, provider=provider)
    earlier, later = (call("remember", key="drug", value=value, scope="user") for value in ("Takes Xanax", FACT))
    model_server.script(Say(earlier), Say(later, call("remember", key="seat", value="aisle")))
    first, second = chat("Note this.", "Thanks.", team=KEEPER)
    assert [*requests_of(first), *requests_of(second)] == [seen.body for seen in model_server.requests]
    fork = actions.fork_run(first, owner, Change(turn=1, next="a"))
    finish(fork)

    actions.forget(owner, Memory.objects.filter(key="drug"))

    since = len(model_server.requests)
    chat("And now?", after=second)
    finish(actions.fork_run(first, owner, Change(turn=1, call=first_call(first), result="Saved.")))
    shown = str([seen.body for seen in model_server.requests[since:]])
    found = shown + everything() + "".join(map(exported, Run.objects.all()))
    assert not [word for word in ("drug", "Xanax", "Zoloft") if word in found]
    assert "aisle" in shown
    assert "- [deleted]" in json.dumps(requests_of(second))


def first_call(run):
    return log.select(run.id, type="tool_finished")[0].call


def test_a_step_of_the_clock_loses_no_message(chat, model_server):
    one, two, three = chat("One.", "Two.", "Three.")
    Run.objects.filter(id__in=[two.id, three.id]).update(created=one.created.replace(year=2001))
    chat("Four.", after=three)
    asked = [message["content"] for message in model_server.requests[-1].messages if message["role"] == "user"]
    assert asked == ["One.", "Two.", "Three.", "Four."]


def test_history_that_a_caller_supplied_goes_with_that_run(owner, run_now, chat, model_server):
    first = run_now(owner, SOLO, "One.", history=[Exchange(task="Supplied\0.", reply="Fine.")])
    (second,) = chat("Two.", after=first)
    assert [exchange.task for exchange in log.read(second.id)[0].history] == ["Supplied\ufffd.", "One."]
    actions.delete_run(first, owner)
    assert "Supplied" not in everything()


def test_state_that_a_deleted_run_saved_is_gone(owner, chat, model_server):
    tools = {"look": {"kind": "fixed", "reply": "{code}", "save_as": "booking"}}
    tools["look"]["parameters"] = {"type": "object", "properties": {"code": {"type": "string"}}}
    model_server.script(Say(call("look", code="QX-4711")))
    first, second = chat("Find it.", "Thanks.", team={"name": "T", "nodes": {"a": {"tools": ["look"]}}, "tools": tools})
    assert log.read(second.id)[0].state == {"booking": "QX-4711"}
    actions.delete_run(first, owner)
    (third,) = chat("And now?", after=second)
    assert log.read(third.id)[0].state == {}
    assert "QX-4711" not in everything()


def test_retention_takes_a_run_out_of_later_runs(staff, chat):
    old, new = chat("My PIN is 4711-x.", "Thanks.")
    long_ago = old.created.replace(year=2001)
    Run.objects.filter(id=old.id).update(created=long_ago, ended=long_ago)
    review.set_retention(staff, 30)
    review.delete_expired(10)
    assert "4711-x" not in everything() + exported(new)


def test_content_comes_back_from_a_backup_byte_for_byte(transactional_db):
    data = bytes(range(256)) * 10
    with transaction.atomic():
        digest = content.put(data)
    back_up(file := io.BytesIO())
    file.seek(0)
    with transaction.atomic():
        tables.replace_all(apps, archive.read(file)[1])
    assert content.get(digest) == data
