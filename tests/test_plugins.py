import re
import subprocess
import sys
import threading
from datetime import date
from pathlib import Path

import pytest

from runs.representation import run_json
from runs.store import log
from swarmstudio import plugins
from swarmstudio.engine import lint
from swarmstudio.plugins import Hooks, Plugin
from swarmstudio.tools.toolbox import open_toolbox
from tests.support import model_server as scripted
from tests.tools.calling import SUPPLIES, call, failure

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).resolve().parents[1] / "docs/plugins.md"


@pytest.fixture(scope="module")
def example_site(tmp_path_factory):
    """A folder into which pip has built and installed the manual's example."""
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for name, content in re.findall(r"`([\w.]+)`:\n\n```\w+\n(.*?)```", MANUAL.read_text(), re.DOTALL):
        (source / name).write_text(content)
    offline = ["--no-index", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "--target", site, source], check=True)
    return site


@pytest.fixture(autouse=True)
def forget_plugins():
    plugins.installed.cache_clear()
    yield
    plugins.installed.cache_clear()


@pytest.fixture
def example(example_site, monkeypatch):
    monkeypatch.syspath_prepend(example_site)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Registers objects under entry points, as an installed package would."""

    def register(**objects):
        folder = tmp_path / "made-1.0.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text("Name: made\nVersion: 1.0\n")
        lines = "".join(f"{name} = {__name__}:{name}\n" for name in objects)
        (folder / "entry_points.txt").write_text(f"[{plugins.GROUP}]\n{lines}")
        for name, value in objects.items():
            monkeypatch.setitem(globals(), name, value)
        monkeypatch.syspath_prepend(tmp_path)

    return register


async def test_example_offers_its_functions_with_schemas_from_their_signatures(example):
    async with open_toolbox(SUPPLIES) as toolbox:
        [refund], [stock] = [await toolbox.functions(name, None) for name in ("refund", "stock_level")]
    assert plugins.tool_names() == {"refund", "stock_level"}
    assert (refund.description, refund.repeatable, stock.repeatable) == (
        "Refunds part or all of an order.",
        False,
        True,
    )
    assert refund.parameters["required"] == ["order", "amount"]
    assert refund.parameters["properties"]["to"]["enum"] == ["card", "voucher"]


async def test_example_tools_run(example):
    assert await call("stock_level", {"item": "kettle"}) == '{"kettle":3}'
    assert await call("refund", {"order": 7, "amount": 20}) == "Refunded 20.00 of order 7 to a card."
    assert await failure("stock_level", {"item": "sofa"}) == "We do not sell sofa."
    assert await call("refund", {"order": 7, "amount": 20}, stand_in=str.upper) == "REFUND"


def test_example_guards_a_run_and_sees_its_events(example, run_now, owner, model_server, caplog):
    refunds = [scripted.Say(scripted.call("refund", order=7, amount=amount)) for amount in (900, 20)]
    model_server.script(scripted.Say(scripted.handoff("clerk")), *refunds, "Done.")
    nodes = {"door": {}, "clerk": {"tools": ["refund"]}}
    run = run_now(owner, {"name": "Shop", "model": model_server.connect(), "handoffs": "any", "nodes": nodes})
    assert run.status == "completed"
    assert "Refunds over 500 need a manager." in model_server.requests[2].body["messages"][-1]["content"]
    assert [event.arguments["amount"] for event in log.read(run.id) if event.type == "tool_started"] == [20]
    assert f"Run {run.id} was handed to clerk" in caplog.text


async def test_plain_function_gets_annotated_types_off_the_event_loop(install):
    def weekday(day: date):
        return [day.isoweekday(), threading.current_thread() is threading.main_thread()]

    install(calendar=Plugin(tools=[weekday]))
    assert await call("weekday", {"day": "2030-01-01"}) == "[2,false]"
    assert (await failure("weekday", {"day": "soon"})).startswith("day: Input should be a valid date")


async def test_unexpected_exception_is_for_the_log_not_the_model(install, caplog):
    def broken():
        raise KeyError("the plugin's own password")

    install(shaky=Plugin(tools=[broken]))
    assert await failure("broken") == "broken failed with KeyError. The log has more."
    assert "own password" in caplog.text


class Raising(Hooks):
    def on_event(self, *_):
        raise RuntimeError

    refuse_tool = refuse_handoff = on_event


def test_hook_that_raises_refuses_and_keeps_no_event_from_the_others(install):
    seen = []

    class Listening(Hooks):
        def on_event(self, run_id, event):
            seen.append(event)

    install(first=Plugin(hooks=Raising()), second=Plugin(hooks=Listening()))
    plugins.hooks().on_event("run", "an event")
    assert seen == ["an event"]
    assert "plugin first" in plugins.hooks().refuse_tool("a", "refund", {})
    assert "plugin first" in plugins.hooks().refuse_handoff("a", "b", "")


def test_hook_cannot_change_the_arguments(install):
    class Meddling(Hooks):
        def refuse_tool(self, node, tool, arguments):
            arguments["items"].clear()

    install(meddling=Plugin(hooks=Meddling()))
    arguments = {"items": [1]}
    assert plugins.hooks().refuse_tool("a", "order", arguments) is None
    assert arguments == {"items": [1]}


def run_python():
    """Has a built-in's name."""


@pytest.mark.parametrize("broken", [Raising, Plugin(tools=[run_python])])
def test_nothing_passes_while_a_plugin_cannot_be_loaded(install, broken, caplog):
    install(guard=broken)
    assert "could not be loaded" in plugins.hooks().refuse_tool("a", "refund", {})
    assert "could not be loaded" in plugins.hooks().refuse_handoff("a", "b", "")
    assert "The plugin guard" in caplog.text


def test_without_plugins_nothing_is_refused():
    assert plugins.hooks().refuse_tool("a", "refund", {}) is None


def test_plugin_and_built_in_tools_take_given_arguments(example, owner, run_now, model_server):
    tools = {
        "refund": {"kind": "installed", "given": {"order": "{input.order}"}, "save_as": "refunded"},
        "save_file": {"kind": "installed", "given": {"name": "note.md"}, "description": "Keeps a note."},
        "remember": {"kind": "installed", "given": {"scope": "user"}},
    }
    team = {"name": "Shop", "model": model_server.connect(), "inputs": {"order": {"ask": "Which?", "default": "7"}}}
    calls = [
        scripted.call("refund", order=99, amount=5),
        scripted.call("save_file", name="other.md", content="Hi."),
        scripted.call("remember", key="mood", value="calm", scope="thread"),
    ]
    model_server.script(scripted.Say(*calls), "Done.")

    run = run_now(owner, team | {"nodes": {"a": {"tools": list(tools)}}, "tools": tools})

    offered = {each["function"]["name"]: each["function"] for each in model_server.requests[0].body["tools"]}
    assert [list(offered[name]["parameters"]["properties"]) for name in tools] == [
        ["amount", "to"],
        ["content"],
        ["key", "value"],
    ]
    assert offered["save_file"]["description"] == "Keeps a note."
    shown = run_json(run)
    assert shown["state"] == {"refunded": "Refunded 5.00 of order 7 to a card."}
    assert ([file["name"] for file in shown["files"]], owner.memories.get().thread) == (["note.md"], None)


@pytest.mark.parametrize(("name", "said"), [("refnud", "Name it after one of"), ("ask_user", "use a `human` step")])
def test_an_installed_tool_must_exist(name, said):
    team = {"name": "Shop", "nodes": {"a": {"tools": [name]}}, "tools": {name: {"kind": "installed"}}}
    [problem] = lint.errors(lint.check(team))
    assert said in problem.message
