import asyncio
import json
import signal
import subprocess
import sys
from types import MappingProxyType

import pytest
import yaml

from swarmstudio import sdk
from swarmstudio.engine.state.fold import fold
from tests.sdk.teams import PAIR, results, solo
from tests.support.documents import image
from tests.support.model_server import Fail, Gate, Say, call, handoff
from tests.support.studio import ROOT


def test_a_file_runs_and_its_events_fold_to_its_result(model, model_server, tmp_path):
    (tmp_path / "pair.yaml").write_text(yaml.safe_dump(PAIR, sort_keys=False))
    model_server.script(Say(handoff("back")), "Done.")

    result = sdk.run(tmp_path / "pair.yaml", "Go.", model=model)

    assert (result.status, result.reason, result.output) == ("completed", "answered", "Done.")
    assert result.node_history == list(fold(result.events).node_history) == ["front", "back"]
    assert [event.seq for event in result.events] == list(range(1, len(result.events) + 1))
    assert (result.usage["model_calls"], result.usage["input_tokens"]) == (2, 20)


def test_any_mapping_is_a_team_and_inputs_need_not_be_text(model, model_server):
    nodes = MappingProxyType({"a": {"prompt": "Write {count} lines in a {tone} tone.", "tools": ()}})
    team = {"name": "Lines", "inputs": {"count": "How many", "tone": {"default": "dry"}}, "nodes": nodes}
    model_server.script("Done.")
    sdk.run(team, "Go.", model=model, inputs={"count": 3})
    assert "Write 3 lines in a dry tone." in model_server.requests[0].system


def test_a_failed_run_is_a_result(model, model_server):
    model_server.script(Fail(400, "no such model"))
    result = sdk.run(PAIR, "Go.", model=model)
    assert (result.status, result.reason) == ("failed", "model_error")
    assert "no such model" in result.message


def test_with_no_connection_a_team_that_names_no_model_has_a_dry_run():
    result = sdk.run(PAIR, "Go.")
    assert (result.status, result.node_history) == ("completed", ["front", "back"])
    assert "dry run" in result.output


async def test_run_works_inside_a_running_loop_and_arun_runs_side_by_side(model, model_server):
    model_server.script("Sync.")
    assert sdk.run(solo(), "Go.", model=model).output == "Sync."

    gate = Gate()
    model_server.answer(lambda seen: Say("Async.", gate=gate))
    both = asyncio.gather(*(sdk.arun(solo(), "Go.", model=model) for _ in range(2)))
    await asyncio.to_thread(model_server.wait_for_requests, 3)
    gate.release()
    assert [result.output for result in await both] == ["Async.", "Async."]


def test_a_stream_gives_events_as_they_happen_and_text_if_asked(model, model_server):
    gate = Gate()
    model_server.script(Say(handoff("back")), Say("All done now.", gate=gate))
    stream, seen = sdk.stream(PAIR, "Go.", model=model, text=True), []
    for item in stream:
        seen.append(item)
        if item.type == "handoff":
            with pytest.raises(sdk.Refused, match="still going"):
                _ = stream.result
            gate.release()
    assert [item for item in seen if item.type != "text_chunk"] == stream.result.events
    assert "".join(item.text for item in seen if item.type == "text_chunk" and item.node == "back") == "All done now."


async def test_an_async_stream_can_be_stopped(model, model_server):
    model_server.script(Say("Never.", gate=Gate()))
    stream, types = sdk.stream(solo(), "Go.", model=model), []
    async for event in stream:
        types.append(event.type)
        if event.type == "model_called":
            stream.stop()
    assert (types[0], types[-1], stream.result.status) == ("run_started", "run_ended", "cancelled")


@pytest.mark.parametrize("at", ["model_called", "run_waiting"])
def test_leaving_the_loop_stops_the_run(at, model, model_server):
    model_server.script(Say(call("ask_user", question="Which?")))
    stream = sdk.stream(solo("ask_user"), "Go.", model=model)
    for event in stream:
        if event.type == at:
            break
    assert stream.result.status == "cancelled"


async def test_cancelling_arun_ends_its_tools(model, model_server):
    began, ended = asyncio.Event(), asyncio.Event()

    async def hang() -> str:
        began.set()
        try:
            await asyncio.Event().wait()
        finally:
            ended.set()

    model_server.script(Say(call("hang")))
    running = asyncio.create_task(sdk.arun(solo("hang"), "Go.", model=model, tools=[hang]))
    await began.wait()
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert ended.is_set()


def test_the_next_message_has_the_thread_s_history_agent_and_memory(model, model_server):
    team = PAIR | {"nodes": {"front": {}, "back": {"tools": ["remember"]}}}
    model_server.script(
        Say(handoff("back")), Say(call("remember", key="seat", value="aisle")), "One.", "Two.", "Three."
    )

    first = sdk.run(team, "First message.", model=model)
    second = sdk.run(team, "Second message.", model=model, after=first)
    third = sdk.run(team, "Third message.", model=model, after=second)

    assert (third.node_history, third.output) == (["back"], "Three.")
    assert third.events[0].memory["thread"] == {"seat": "aisle"}
    shown = json.dumps(model_server.requests[-1].messages)
    assert all(text in shown for text in ("First message.", "One.", "Second message.", "Two."))


def test_files_go_in_and_out_and_stay_with_the_thread(model, model_server, tmp_path):
    (tmp_path / "notes.txt").write_text("The gate is B12.")
    saving = [Say(call("save_file", name="../out.md", content=text)) for text in ("Draft", "Final")]
    model_server.script(*saving, "Saved.", "Again.")
    picture = ("dot.png", image())

    first = sdk.run(solo("save_file"), "Go.", model=model, files=[tmp_path / "notes.txt", picture])
    second = sdk.run(solo("save_file"), "More.", model=model, after=first)

    assert (first.files, second.files) == ({"out.md": b"Final"}, {})
    assert "data:image/png;base64" in json.dumps(model_server.requests[0].body)
    assert all("The gate is B12." in json.dumps(model_server.requests[n].body) for n in (0, -1))


def test_the_files_of_a_blocked_message_are_not_in_the_thread():
    team = {
        "name": "Lister",
        "input_guards": [{"node": "check", "pass_if": {"contains": "fine"}}],
        "nodes": {
            "list": {"kind": "tool", "tool": "run_python", "arguments": {"code": "await list_files()"}},
            "check": {"kind": "tool", "tool": "echo", "arguments": {"text": "{last}"}},
        },
        "tools": {"echo": {"kind": "fixed", "reply": "{text}"}},
    }

    first = sdk.run(team, "This is fine.", files=[("first.txt", b"1")])
    blocked = sdk.run(team, "This is rude.", files=[("blocked.txt", b"2")], after=first)
    third = sdk.run(team, "This is fine too.", files=[("third.txt", b"3")], after=blocked)

    assert (blocked.reason, json.loads(third.output)) == ("blocked", ["first.txt", "third.txt"])


def test_examples_route_with_an_encoder(model_server, embedding_server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", embedding_server.url)
    monkeypatch.setenv("OLLAMA_HOST", model_server.root)
    words = {"bags": "lost bag luggage", "seats": "change seat window"}
    team = {
        "name": "Desk",
        "nodes": {"desk": {"must_hand_off": True}, "bags": {}, "seats": {}},
        "edges": [
            {"from": "desk", "to": to, "examples": [f"{text} {n}" for n in range(6)]} for to, text in words.items()
        ],
    }
    model_server.script("Found.")
    result = sdk.run(team, "lost bag luggage", model="ollama/test-model", encoder=f"openai/{embedding_server.model}")
    assert (result.node_history, len(model_server.requests)) == (["desk", "bags"], 1)


def test_ollama_gets_two_calls_at_a_time(model, model_server):
    edges = [{"from": "start", "to": "work", "kind": "flow", "each": [1, 2, 3, 4]}]
    team = {"name": "Fan", "nodes": {"start": {"kind": "reply", "text": "Go"}, "work": {}}, "edges": edges}
    gate = Gate()
    model_server.answer(lambda seen: Say("Done.", gate=gate))
    stream = sdk.stream(team, "Go.", model="ollama/test-model")
    for event in stream:
        if event.type == "model_queued":
            model_server.wait_for_requests(2)
            gate.release()
    assert (stream.result.status, len(model_server.requests)) == ("completed", 4)


PROGRAM = """
import json, signal, sys
from swarmstudio import sdk

signal.signal(signal.SIGINT, signal.default_int_handler)  # as at a terminal: a background job inherits it ignored

def double(n: int) -> int:
    return 2 * n

result = sdk.run(json.loads(sys.argv[1]), "Go.", model="openai/test-model", tools=[double], files=[("a.txt", b"hi")])
loaded = {name.partition(".")[0] for name in sys.modules}
stack = {"django", "celery", "channels", "designer", "runs", "psycopg", "opentelemetry"}
print(json.dumps([result.output, sorted(loaded & stack)]))
"""


def program(model_server, home, team):
    env = model_server.environment() | {"HOME": str(home), "SWARMSTUDIO_DATA": str(home / "data")}
    command = [sys.executable, "-c", PROGRAM, json.dumps(team)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=home, env=env | {"PYTHONPATH": str(ROOT)}, text=True, **pipes)


@pytest.mark.slow
def test_a_program_loads_no_web_stack_and_writes_nothing(model_server, tmp_path):
    model_server.script(Say(call("double", n=21), call("run_python", code="1 + 1")), "42")
    printed, complaints = program(model_server, tmp_path, solo("double", "run_python")).communicate()
    assert complaints == ""
    assert json.loads(printed) == ["42", []]
    assert [message["content"] for message in model_server.requests[1].messages[-2:]] == ["42", "2"]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_ctrl_c_stops_a_program_whose_model_is_silent(model_server, tmp_path):
    model_server.script(Say("Never.", gate=(gate := Gate())))
    with program(model_server, tmp_path, solo("double")) as running:
        gate.wait_for_caller()
        running.send_signal(signal.SIGINT)
        assert running.communicate()[1].endswith("KeyboardInterrupt\n")


def test_a_result_is_short_to_print(model, model_server):
    model_server.script(Say(call("look")), "Done.")
    result = sdk.run(solo(look={"kind": "fixed", "reply": "A long page."}), "Go.", model=model)
    assert results(result) == ["A long page."]
    assert "A long page." not in repr(result)
