import json
import random
from dataclasses import dataclass
from uuid import uuid4

import pytest
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.proto.trace.v1.trace_pb2 import Span
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from runs.inspector.projection import Projection
from runs.traces import otlp, team_graph
from runs.traces.reader import reading
from swarmstudio.engine import events, spec
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state import fold
from swarmstudio.providers.formats.readable import readable
from swarmstudio.providers.setup import TokenPrice
from swarmstudio.telemetry.spans import RunSpans
from tests.engine.test_any_team import finish, generated
from tests.runs.traces.spans import (
    OUTPUT,
    PATH,
    RECORDED,
    SWARMS,
    TASK,
    Node,
    agent,
    chat,
    flatten,
    pairs,
    request,
    tool,
    workflow,
)


@dataclass
class Read:
    columns: dict
    log: list

    def of(self, kind):
        return [event for event in self.log if event.type == kind]

    @property
    def path(self):
        return " ".join(self.columns["node_history"])

    @property
    def edges(self):
        return {" ".join(edge[:3]) for edge in self.columns["edges"]}

    @property
    def tools(self):
        nodes = self.columns["node_history"]
        results = {event.call: event.result for event in self.of("tool_finished")}
        return [(nodes[e.turn - 1], e.tool, e.arguments, results[e.call]) for e in self.of("tool_started")]


def read_bodies(bodies, prices=None, **how):
    """Whatever it reads, the inspector must be able to draw."""
    portions = [portion.data for body in bodies for portion in otlp.decode(body, otlp.PROTOBUF, False).portions]
    found = reading.read(reading.Received(portions, **how), prices or {})
    log = [events.load(line) for _, line in found.events]
    team = spec.Team.model_validate(team_graph.document("Seen", dict.fromkeys(found.marks, 1)))
    Projection(Graph(team)).apply(log)
    assert [event.at for event in log] == sorted(event.at for event in log)
    return Read(found.columns, log)


def read(root, **how):
    return read_bodies([request(flatten(root))], **how)


@pytest.mark.parametrize("swarm", SWARMS)
def test_each_convention_gives_the_agents_their_tools_and_what_each_call_saw(swarm):
    run = read(swarm())
    assert (run.columns["node_history"], run.columns["output"], run.columns["findings"]) == (PATH, OUTPUT, [])
    assert run.edges == {"handoff desk stock", "handoff stock delivery"}
    assert run.tools == [
        ("stock", "look_up", {"item": "kettle"}, "kettle: found"),
        ("delivery", "look_up", {"item": "van"}, "van: found"),
    ]
    sent = readable("chat_completions", fold.fold(run.log).archive.unpack(run.of("model_called")[-1].request))
    assert [(each.role, each.text) for each in sent.messages] == [("system", "You are delivery."), ("user", TASK)]


@pytest.mark.parametrize("folder", RECORDED, ids=lambda folder: folder.name)
def test_the_recorded_requests_read_as_their_programs_ran(folder):
    run = read_bodies([path.read_bytes() for path in folder.glob("*.binpb")])
    calls = 7 if folder.name == "strands" else 5
    assert (run.columns["status"], run.path) == ("completed", "general flight hotel")
    assert (run.columns["task"], run.columns["output"]) == ("A flight and a hotel in Lisbon", "Both are found.")
    assert [used[:2] for used in run.tools] == [("flight", "search"), ("hotel", "search")]
    assert [(each.input_tokens, each.output_tokens) for each in run.of("model_replied")] == [(10, 5)] * calls


@pytest.mark.parametrize("swarm", SWARMS)
def test_as_spans_arrive_the_path_grows_and_only_the_root_ends_the_run(swarm):
    spans = flatten(swarm())
    for count in range(1, len(spans)):
        run = read_bodies([request(spans[:count])])
        assert run.columns["status"] == "running"
        assert all(
            seen in (true, team_graph.UNNAMED) for seen, true in zip(run.columns["node_history"], PATH, strict=False)
        )
    assert run.columns["node_history"] == PATH


def test_an_agent_inside_a_tool_is_a_delegate():
    def asking(name, at):
        return tool(
            "ask",
            at,
            at + 3,
            {"input": f"To {name}."},
            f"From {name}.",
            agent(name, at, at + 3, chat(at, at + 2, "So.")),
            id=name,
        )

    calls = [(name, "ask", {"input": f"To {name}."}) for name in "ab"]
    run = read(agent("boss", 0, 9, chat(0, 1, calls=calls), asking("a", 2), asking("b", 2.5), chat(7, 8, "Both.")))
    assert (run.path, run.columns["output"], run.tools) == ("boss a b boss", "Both.", [])
    assert [(each.to, each.task) for each in run.of("delegate")] == [("a", "To a."), ("b", "To b.")]
    assert [each.output for each in run.of("scope_ended")] == ["From a.", "From b."]


def test_agents_with_no_handoff_flow_and_those_side_by_side_join():
    times = {"plan": (0, 1), "left": (2, 5), "right": (2.1, 4), "write": (6, 7)}
    run = read(workflow(0, 8, *(agent(name, *span, chat(*span, name)) for name, span in times.items())))
    assert run.path == "plan left right write"
    assert run.edges == {"flow plan left", "flow plan right", "flow left write", "flow right write"}
    assert run.columns["agents"]["left"]["seconds"] == 3

    both = read(workflow(0, 3, agent("a", 0, 2, chat(0, 2, "A.")), agent("b", 1, 3, chat(1, 3, "B."))))
    assert (both.path, both.edges) == ("a b", set())


def test_an_agent_inside_the_one_that_transferred_to_it_was_handed_to():
    transfer = tool("transfer_to_agent", 1, 2, {"agent_name": "Billing Desk"})
    run = read(agent("front", 0, 5, chat(0, 1), transfer, agent("Billing Desk", 2, 4, chat(2, 3, "Paid."))))
    assert (run.path, run.edges, run.tools) == ("front Billing Desk", {"handoff front Billing Desk"}, [])


def test_a_tool_that_is_only_named_like_a_handoff_stays_a_tool():
    move = tool("transfer_to_savings", 1, 2, {"amount": 5})
    run = read(
        agent("bank", 0, 4, chat(0, 1, calls=[("1", "transfer_to_savings", {"amount": 5})]), move, chat(2, 3, "Moved."))
    )
    assert (run.of("handoff"), run.tools) == ([], [("bank", "transfer_to_savings", {"amount": 5}, "Done.")])


def test_a_program_with_only_model_spans_or_only_agent_spans_or_neither_gives_a_run():
    bare = read(Node("GET /ask", 0, 4, children=[chat(0, 1, "One."), Node("db", 1, 2, children=[chat(1, 2, "Two.")])]))
    assert (bare.path, bare.columns["task"], bare.columns["output"]) == (team_graph.UNNAMED, TASK, "Two.")

    about = {"openinference.span.kind": "AGENT", "graph.node.id": "Writer/Editor", "output.value": "A draft."}
    crew = read(Node("kickoff", 0, 3, {"input.value": "Write."}, [Node("Task", 1, 2, about)]))
    assert (crew.path, crew.columns["task"], crew.columns["output"]) == ("Writer-Editor", "Write.", "A draft.")

    neither = read(Node("GET /health", 0, 1))
    assert (neither.path, neither.columns["task"], neither.columns["status"]) == ("", "GET /health", "completed")


def test_a_call_that_two_libraries_traced_counts_once():
    outer = chat(0, 3, "Said once.")
    inner = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 7, "gen_ai.usage.output_tokens": 3}
    outer.children = [Node("chat", 1, 2, inner)]
    found = read(agent("a", 0, 3, outer)).columns
    assert (found["model_calls"], found["input_tokens"], found["output"]) == (1, 7, "Said once.")


def test_a_trace_that_goes_on_from_another_service_ends_with_its_own_first_span():
    spans = flatten(agent("a", 0, 2, chat(0, 1, "Hi.")))
    spans[-1].parent_span_id = b"elsewher"
    assert read_bodies([request(spans)]).columns["status"] == "running"
    spans[-1].flags = 0x300
    assert read_bodies([request(spans)]).columns["status"] == "completed"


@pytest.mark.parametrize(
    ("work", "reason"),
    [
        (chat(0, 1, error="Rate limited."), "model_error"),
        (tool("pay", 0, 1, error="Declined."), "tool_error"),
        (chat(0, 1, "Fine."), "program_error"),
    ],
)
def test_a_failed_run_says_where_it_failed(work, reason):
    found = read(workflow(0, 2, agent("a", 0, 1, work, error="Boom."), error="Boom.")).columns
    assert (found["status"], found["reason"], found["message"]) == ("failed", reason, "Boom.")


def test_observed_runs_have_our_findings():
    def passing(at, name, to):
        return agent(name, at, at + 1, chat(at, at + 1, calls=[(str(at), f"transfer_to_{to}", {})]))

    failing = [tool("pay", at, at + 1, error="Declined.") for at in (5, 6)]
    last = agent("b", 5, 9, *failing, chat(7, 8, "And so", **{"gen_ai.response.finish_reasons": ["length"]}))
    run = read(workflow(0, 9, *(passing(at, *("ab", "ba")[at % 2]) for at in range(5)), last))
    assert run.columns["findings"] == ["back_and_forth", "cut_off", "failing_tool"]


def test_a_call_costs_what_its_span_says_or_an_admin_set_or_its_maker_lists():
    def cost(model, prices=None, **about):
        return read(chat(0, 1, "Hi.", **{"gen_ai.request.model": model, **about}), prices=prices).columns["cost"]

    assert cost("house-model") is None
    assert cost("house-model", **{"llm.cost.total": 0.5}) == 0.5
    assert cost("house-model", {("lab", "house-model"): TokenPrice(1, 10)}) == pytest.approx(0.0003)
    assert cost("gpt-4o", **{"gen_ai.system": "some-framework"}) == pytest.approx(0.00045)
    assert cost("gpt-4o", **{"llm.invocation_parameters": {"base_url": "http://localhost:8080/v1"}}) is None


ODD = ["", "\0", "{", "[]", "[[]]", "{}", -1, 1e300, True, '[{"role": 4, "parts": 5}]', '"\\ud800"', '[{"type": []}]']


@pytest.mark.parametrize("swarm", SWARMS)
def test_spans_with_parts_missing_or_odd_still_give_a_run(swarm):
    dice = random.Random(3)
    for _ in range(60):
        spans = [span for span in flatten(swarm()) if dice.random() < 0.85]
        for span in spans:
            for holder in (span, *span.events):
                for pair in holder.attributes:
                    if dice.random() < 0.1:
                        pair.CopyFrom(pairs({pair.key: dice.choice(ODD)})[0])
            if dice.random() < 0.15:
                span.MergeFrom(Span(parent_span_id=dice.choice(spans).span_id))
            if dice.random() < 0.15:
                span.start_time_unix_nano = dice.choice([0, 2**64 - 1, dice.choice(spans).end_time_unix_nano])
        run = read_bodies([request(spans)], is_quiet=True)
        assert run.columns["ended"] and "\\u0000" not in json.dumps(run.columns, default=str)


def spans_of(played, with_content):
    exporter, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    first, *rest = played.log
    state = fold.begin(first)
    spans = RunSpans(provider.get_tracer("swarmstudio"), played.graph, state, uuid4(), uuid4(), with_content)
    spans.add([first])
    for event in rest:
        fold.apply(state, event)
        if event.type == "model_called":
            event.format = "scripted"
        spans.add([event])
    spans.close()
    return encode_spans(exporter.get_finished_spans()).SerializeToString()


@pytest.mark.parametrize("with_content", [True, False])
async def test_the_spans_of_our_own_runs_read_back_as_those_runs(with_content):
    for seed in range(80):
        played = await finish(generated(seed))
        ours, run = played.summary, read_bodies([spans_of(played, with_content)])
        found = run.columns
        assert (found["status"], found["reason"], found["node_history"]) == (
            ours.status,
            ours.reason,
            ours.node_history,
        ), seed
        assert found["input_tokens"] == ours.usage["input_tokens"], seed
        assert len(run.of("tool_started")) == len(played.of("tool_started")), seed
        assert len(run.of("delegate")) <= len(played.of("delegate")), seed
        if with_content and ours.status == "completed" and ours.output.strip():
            assert (found["task"], found["output"].strip()) == (played.state.start.task, ours.output.strip()), seed
