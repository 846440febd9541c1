import json
import random

import pytest

from designer.importers import convert
from swarmstudio.engine import lint
from swarmstudio.errors import Refused
from tests.designer.importers.samples import DONE, assistant, component, group, messages
from tests.engine.script import play, say
from tests.support.mutation import mutants

PROXY = component("UserProxyAgent", name="person", description="The customer.")
HTTP = component(
    "HttpTool",
    name="weather",
    scheme="https",
    host="example.com",
    port=443,
    path="/v1/{city}",
    method="GET",
    headers={"X-Pass": "not-a-real-header", "Accept": "text/plain"},
    json_schema={"type": "object", "properties": {"city": {"type": "string"}, "days": {"type": "integer"}}},
)
MCP = component("McpWorkbench", server_params={"command": "server", "env": {"TOKEN": "not-a-real-token"}})


def imported(value):
    result = convert({"team.json": json.dumps(value, indent=2)})
    assert lint.errors(lint.check(result.document)) == []
    return result


def edges(result):
    return [(edge["from"], edge["to"], edge.get("kind", "handoff")) for edge in result.document.get("edges", [])]


def noted(result, *words):
    return any(all(word in note for word in words) for note in result.notes)


async def test_in_a_swarm_the_persons_answer_goes_back_to_whoever_asked():
    swarm = group("Swarm", assistant("a", handoffs=["b", "user"]), assistant("b", handoffs=[{"target": "user"}]))
    run = await play(imported(swarm).document, [say(to="b"), say("Which day?", to="user_for_b"), say("Booked.")])
    assert run.summary.pending[0]["prompt"] == "Which day?"
    await run.answer(text="Monday")
    assert run.result == ("completed", "answered", "a b user_for_b b")


def test_a_handoff_to_nobody_is_left_out_with_a_note():
    result = imported(
        group("Swarm", assistant("a", handoffs=["renamed", {"target": "b", "description": "Bills"}]), assistant("b"))
    )
    assert result.document["edges"] == [{"from": "a", "to": "b", "when": "Bills"}]
    assert noted(result, "`renamed`", "left out")


async def test_a_round_robin_gets_the_turns_of_its_message_limit():
    result = imported(group("RoundRobinGroupChat", assistant("a"), assistant("b"), stop=[DONE, messages(6)]))
    assert (await play(result.document, lambda prompt: say("More."))).result == (
        "failed",
        "max_iterations",
        "a b a b a",
    )
    assert (await play(result.document, [say("Draft."), say("Good. DONE")])).result == (
        "completed",
        "stop_phrase",
        "a b",
    )


async def test_a_round_robin_that_goes_round_once_completes():
    result = imported(group("RoundRobinGroupChat", assistant("a"), assistant("b"), max_turns=2))
    assert (await play(result.document, [say("One."), say("Two.")])).result == ("completed", "answered", "a b")


async def test_a_selectors_manager_uses_up_none_of_the_message_limit():
    chat = group(
        "SelectorGroupChat", assistant("manager"), PROXY, stop=[messages(26)], selector_prompt="Of {participants}"
    )
    document = imported(chat).document
    assert document["nodes"]["manager_2"]["prompt"].startswith("Of manager, person")
    assert document["nodes"]["person"]["kind"] == "human"
    run = await play(document, lambda prompt: say(to="manager") if prompt.must_call else say("More."))
    assert run.summary.node_history == ["manager_2", "manager"] * 25


def test_stop_conditions_carry_over_or_are_named():
    stop = [
        component("TimeoutTermination", timeout_seconds=30),
        component("TokenUsageTermination", max_total_token=900, max_prompt_token=100),
        component("SourceMatchTermination", sources=["b"]),
        component("ExternalTermination"),
    ]
    result = imported(group("RoundRobinGroupChat", assistant("a"), assistant("b"), stop=stop))
    assert result.document["limits"] == {"execution_timeout": 30, "max_total_tokens": 900}
    assert edges(result) == [("a", "b", "flow")]
    assert noted(result, "ExternalTermination")
    assert noted(result, "max_prompt_token")


def test_a_graph_flow_keeps_its_branches_conditions_and_join():
    nodes = {
        "a": {"edges": [{"target": "b"}, {"target": "c"}]},
        "b": {"edges": [{"target": "d"}]},
        "c": {"edges": [{"target": "d", "condition": "OK"}]},
        "d": {"activation": "all"},
    }
    document = imported(group("GraphFlow", *map(assistant, "dcba"), graph={"nodes": nodes})).document
    assert (document["entry"], document["nodes"]["d"]["join"]) == ("a", True)
    assert {"from": "c", "to": "d", "kind": "flow", "if": {"contains": "OK"}} in document["edges"]


def test_inner_teams_nest_and_agent_tools_are_delegates():
    inner = component(
        "SocietyOfMindAgent", name="inner", team=group("RoundRobinGroupChat", assistant("x"), max_turns=1)
    )
    caller = assistant("a", tools=[component("AgentTool", agent=assistant("helper"))])
    result = imported({"component": group("RoundRobinGroupChat", caller, inner, max_turns=2)})
    assert edges(result) == [("a", "helper", "delegate"), ("a", "inner", "flow")]
    assert list(result.document["nodes"]["inner"]["nodes"]) == ["x"]


def test_embedded_code_is_neither_run_nor_kept(tmp_path):
    mark = tmp_path / "ran"
    code = f"open({str(mark)!r}, 'w')\ndef add(a: int, note: str = open({str(mark)!r}, 'w')): ..."
    tool = component("FunctionTool", name="add", description="Adds.", source_code=code)
    result = imported(assistant("a", workbench=component("StaticWorkbench", tools=[tool])))
    assert not mark.exists()
    assert "open(" not in repr(result)
    assert result.document["tools"]["add"]["parameters"] == {
        "type": "object",
        "properties": {"a": {"type": "integer"}, "note": {"type": "string"}},
        "required": ["a"],
    }
    assert noted(result, "`add`", "not imported")


def test_no_key_is_kept_or_repeated_in_a_note():
    client = component("OpenAIChatCompletionClient", model="m", base_url="http://u:not-a-real-pw@models.example/v1")
    prompt = "Use sk-not-a-real-" + "1" * 20
    result = imported(
        group(
            "Swarm",
            assistant("a", tools=[HTTP], workbench=[MCP]),
            assistant("b", model_client=client, system_message=prompt),
        )
    )
    assert "not-a-real" not in repr(result)
    assert result.document["nodes"]["b"]["model"] == "models-example/m"
    weather = result.document["tools"]["weather"]
    assert weather["url"] == "https://example.com:443/v1/{city}?days={days}"
    assert weather["headers"] == {"X-Pass": "{secret.WEATHER_X_PASS}", "Accept": "text/plain"}


def test_what_is_not_understood_is_named():
    agent = assistant("a", memory=[component("ListMemory")], brand_new=3, tools=[component("SearchTool")])
    result = imported(group("FutureChat", agent, component("OwnAgent", name="b"), stop=[DONE]))
    assert all(noted(result, word) for word in ("`memory`", "`brand_new`", "SearchTool", "FutureChat", "OwnAgent"))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (group("Swarm"), r"team.json: line \d+, config.participants: A team has 1 to 200"),
        (group("Swarm", assistant("a"), assistant("a")), r"participants\[1\].config.name: Two participants"),
        (group("Swarm", component("AssistantAgent")), "`name` is missing"),
        (component("OpenAIChatCompletionClient") | {"component_type": "model"}, "This is an AutoGen model"),
    ],
)
def test_a_broken_file_gets_its_line_and_cause(value, expected):
    with pytest.raises(Refused, match=expected):
        imported(value)


@pytest.mark.parametrize("kind", ["Swarm", "SelectorGroupChat", "MagenticOneGroupChat", "GraphFlow"])
def test_a_damaged_file_is_converted_or_refused_and_never_crashes(kind):
    agent = assistant("a", tools=[HTTP], workbench=[MCP], handoffs=["person", {"target": "user"}])
    graph = {"nodes": {"a": {"edges": [{"target": "person", "condition": "x"}]}, "person": {}}}
    outcomes = set()
    for mutant in mutants(group(kind, agent, PROXY, stop=[DONE, messages(5)], graph=graph), random.Random(kind), 150):
        try:
            outcomes.add(convert({"team.json": json.dumps(mutant)}).origin)
        except Refused:
            outcomes.add("refused")
    assert outcomes == {"AutoGen", "refused"}
