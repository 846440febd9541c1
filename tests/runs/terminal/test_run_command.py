import json
import os
import signal

import pytest

from designer.models import Team
from runs.models import Run
from tests.runs.teams import PAIR, SIGN_OFF, SOLO
from tests.support.model_server import Fail, Gate, Say, call, handoff
from tests.support.waiting import wait_for

MODEL = ("--model", "openai/test-model")


@pytest.fixture
def terminal(make_studio, model_server):
    return make_studio(model_server.environment(), start=False)


@pytest.fixture
def run(terminal):
    def command(document, *arguments, typed=""):
        (terminal.folder / "team.json").write_text(json.dumps(document))
        return terminal.command("run", "team.json", *arguments, input=typed)

    return command


def test_a_run_is_shown_as_plain_text_stored_and_continued(run, model_server, owner):
    model_server.script(Say("[red]Hm[/nope] \x1b]0;title\x07\x9b2J", handoff("b", "Over to you")), "Bye.", "Again.")

    first = run(PAIR, "Hello", *MODEL, "--user", "owner")

    assert first.returncode == 0, first.stderr
    assert "1. a\n[red]Hm[/nope] ]0;title2J\n→ b: Over to you\n\n2. b\nBye.\n" in first.stdout
    second = run(PAIR, "More", *MODEL, "--user", "owner", "--json", "--thread", str(Run.objects.get().thread_id))
    assert (json.loads(second.stdout)["node_history"], json.loads(second.stdout)["output"]) == (["b"], "Again.")
    assert (Team.objects.get().published, Team.objects.get().versions.count(), owner.runs.count()) == (None, 1, 2)


def test_questions_are_asked_until_the_answer_fits(run, model_server):
    refund = {"kind": "fixed", "approval": True, "reply": "Paid {sum}", "parameters": {"properties": {"sum": {}}}}
    team = {
        "name": "Desk",
        "nodes": SIGN_OFF["nodes"] | {"a": {"tools": ["refund"]}},
        "edges": [{"from": "ok", "to": "a", "kind": "flow"}],
        "tools": {"refund": refund | {"parameters": {"type": "object", "properties": {"sum": {"type": "integer"}}}}},
    }
    model_server.script(Say(call("refund", sum=900)), "Done.")

    done = run(team, "Refund me", *MODEL, typed='Perhaps\n1\nhm\nyes {"sum": 9}\n')

    assert done.returncode == 0, done.stderr
    assert "Answer with one of: Yes, No." in done.stdout
    assert done.stdout.index("2. a") < done.stdout.index("a needs you")
    assert model_server.requests[1].messages[-1]["content"].endswith("Paid 9")


def test_a_person_at_a_terminal_is_asked_for_the_inputs(terminal, model_server):
    model_server.script("Found.", "Written.", "Reviewed.")
    keyboard, stdin = os.openpty()
    os.write(keyboard, b"honey bees\n")

    done = terminal.command("run", "research-crew", "Go", *MODEL, stdin=stdin)

    os.close(stdin)
    os.close(keyboard)
    assert done.returncode == 0, done.stderr
    assert "honey bees" in json.dumps(model_server.requests[0].messages)


def test_exit_codes_tell_failed_from_waiting(run, model_server):
    model_server.script(Fail(401, "bad key"))

    failed, waiting = run(SOLO, "Go", *MODEL, "--json"), run(SIGN_OFF, "Go", "--json")

    assert (failed.returncode, json.loads(failed.stdout)["reason"]) == (1, "model_error")
    assert (waiting.returncode, json.loads(waiting.stdout)["pending"][0]["node"]) == (3, "ok")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--input", "topic"], "NAME=VALUE"), (["--thread", "7"], "no thread"), (["--user", "nobody"], "no active user")],
)
def test_bad_input_exits_2_and_stores_nothing(run, arguments, cause):
    done = run(SOLO, "Go", "--json", *arguments)

    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert not Team.objects.exists()


def test_ctrl_c_cancels_the_run(terminal, model_server):
    model_server.script(Say("Thinking aloud", pause=Gate()))
    process = terminal.spawn("run", "two-languages", "Hola", *MODEL)
    wait_for(lambda: "Thinking aloud" in process.output)

    process.send_signal(signal.SIGINT)

    assert process.wait(60) == 1
    assert Run.objects.get().status == "cancelled"


def test_a_worker_needs_redis(terminal):
    done = terminal.command("worker")

    assert done.returncode == 2
    assert "REDIS_URL" in done.stderr
