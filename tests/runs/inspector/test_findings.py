import pytest

from designer import gallery
from designer.actions import freeze
from runs.actions import fork_run
from runs.findings import find
from runs.inspector.projection import Projection
from runs.representation import run_json
from runs.store import log
from swarmstudio.engine.forks import Change
from swarmstudio.engine.graph import Graph
from tests.runs.inspector.teams import desk, passing, swarm, team, trip
from tests.support.model_server import Say, call, delegate, handoff
from tests.support.runs import finish

OBJECTION = "Ingredient scarcity stops mattering after the third floor of the castle."


def findings(run):
    return find(*log.graph_and_state(run))


def test_a_routed_run_with_tools_is_healthy(played):
    run = played(desk(), *trip())
    assert (run.status, findings(run)) == ("completed", [])


def test_a_desk_that_routes_without_a_word_is_healthy(played):
    run = played(desk(), Say(handoff("flight")), "Take CA123.")
    assert (run.node_history, findings(run)) == (["general", "flight"], [])


def test_the_game_design_team_arguing_a_point_out_is_healthy(played):
    path = ["level_architect", "playtest_simulator", "level_architect", "playtest_simulator", "narrative_weaver"]
    run = played(gallery.find("game-design-document").document, *passing(*path, "lore_keeper", "playtest_simulator"))
    assert (len(run.node_history), findings(run)) == (8, [])


def test_a_supervisor_asking_one_worker_again_and_again_is_healthy(played):
    document = team("boss", "worker", edges=[{"from": "boss", "to": "worker", "kind": "delegate"}])
    run = played(document, *[Say(delegate("worker", OBJECTION)), OBJECTION] * 3, "Done.")
    assert (len(run.node_history), findings(run)) == (7, [])


def test_a_router_going_to_and_fro_with_a_speaker_is_healthy(played):
    document = team(
        "manager", "speaker", edges=[{"from": "manager", "to": "speaker"}, {"from": "speaker", "to": "manager"}]
    )
    document["nodes"]["manager"]["must_hand_off"] = True
    rounds = [Say(handoff("speaker", OBJECTION)), Say(handoff("manager", OBJECTION))] * 3
    run = played(document, *rounds, Say(handoff("speaker")), "Done.")
    assert (len(run.node_history), findings(run)) == (8, [])


@pytest.mark.parametrize("template", gallery.templates(), ids=lambda template: template.slug)
def test_a_dry_run_says_nothing_about_prompts(run_now, owner, template):
    run = run_now(owner, template.document, template.task, inputs=template.inputs, model="dry-run")
    assert run.node_history
    assert findings(run) == []


def test_two_agents_trading_five_turns_is_back_and_forth(played):
    run = played(swarm("a", "b", "c"), *passing("b", "c", "b", "c", "b", "a"))
    (found,) = findings(run)
    assert (found.kind, found.turns, found.node, found.field) == ("back_and_forth", (2, 3, 4, 5, 6), "c", "prompt")
    assert run.findings == ["back_and_forth"]


def test_a_shorter_rally_counts_when_it_stopped_the_run(played):
    limits = {"repetitive_handoff_detection_window": 4, "repetitive_handoff_min_unique_agents": 3}
    run = played(swarm("a", "b", "c", limits=limits), *passing("b", "a", "b", "a"))
    assert run.reason == "repetitive_handoff"
    assert [(found.kind, found.turns) for found in findings(run)] == [("back_and_forth", (1, 2, 3, 4))]


@pytest.mark.parametrize(
    ("first", "again"),
    [
        (OBJECTION, OBJECTION.replace("stops", "still stops")),
        ("第三层之后食材稀缺就不重要了", "第三层之后食材稀缺还是不重要了"),
    ],
)
def test_an_objection_in_nearly_the_same_words_is_found(played, first, again):
    run = played(
        swarm("writer", "editor", "critic"),
        *[Say("A draft.", handoff("editor")), Say("Edited.", handoff("critic")), Say(handoff("writer", first))],
        *[Say("Revised.", handoff("editor")), Say("Fine.", handoff("critic")), Say(handoff("writer", again))],
        "Done.",
    )
    assert [(found.kind, found.turns, found.node) for found in findings(run)] == [
        ("repeated_objection", (3, 6), "critic")
    ]


def test_a_revision_that_resembles_its_draft_is_no_objection(played):
    draft = Say(OBJECTION, handoff("critic", "Please read this draft and tell me what breaks."))
    run = played(swarm("writer", "critic"), draft, Say("Too short.", handoff("writer")), draft, "Accepted.")
    assert (len(run.node_history), findings(run)) == (4, [])


def test_a_narrated_handoff_is_found(played):
    run = played(desk(), *["I will hand this over to flight."] * 2)
    assert [(found.kind, found.turns, found.node) for found in findings(run)] == [("narrated_handoff", (1,), "general")]


def test_an_open_swarms_entry_that_only_passes_on_is_found(played):
    run = played(swarm("a", "b"), Say(handoff("b")), "Done.")
    assert [(found.kind, found.turns, found.node) for found in findings(run)] == [("idle_entry", (1,), "a")]


def test_history_left_out_points_at_the_context_size(played, model):
    model.window = 1500
    replies = [Say(f"Part {n}. " + f"wor{n} " * 300, handoff(to)) for n, to in enumerate("bcabca")]
    run = played(swarm("a", "b", "c"), *replies, "Done.")
    assert [(found.kind, found.field) for found in findings(run)] == [("history_trimmed", "num_ctx")]


@pytest.mark.parametrize(("divisors", "kinds"), [((0, 1, 0), []), ((0, 0, 0), ["failing_tool"])])
def test_a_tool_is_failing_when_it_fails_in_a_row(played, divisors, kinds):
    parameters = {"type": "object", "properties": {"by": {"type": "integer"}}}
    document = team("a", tools={"divide": {"kind": "python", "code": "1 / by", "parameters": parameters}})
    document["nodes"]["a"]["tools"] = ["divide"]
    run = played(document, *(Say(call("divide", by=by)) for by in divisors), "Done.")
    assert [found.kind for found in findings(run)] == kinds


def test_a_fork_onto_a_team_that_lacks_an_earlier_node_can_be_inspected(played, model, owner):
    run = played(swarm("first", "second"), *passing("second"))
    renamed = freeze(run.team, owner, swarm("opener", "second"))
    model.script("Done again.")
    fork = fork_run(run, owner, Change(turn=2, redo=True), renamed)
    finish(fork)
    rows = Projection(Graph(renamed.spec)).apply(log.read(fork.id))["rows"]
    assert [row["node"] for row in rows if row["kind"] == "turn"] == ["first", "second"]
    assert (fork.status, findings(fork)) == ("completed", [])


@pytest.mark.parametrize(
    ("replies", "kind", "node"),
    [
        ([Say("The first half", finish="length"), "The first half was enough."], "reply_cut_off", "a"),
        (["A draft.", Say("The first half", finish="length")], "cut_off", "b"),
    ],
)
def test_a_cut_off_reply_is_a_finding_and_marks_the_run_if_it_is_the_output(played, replies, kind, node):
    run = played(team("a", "b", edges=[{"from": "a", "to": "b", "kind": "flow"}]), *replies)
    assert [(found.kind, found.node, found.field) for found in findings(run)] == [(kind, node, "max_tokens")]
    assert (run.status, run_json(run)["cut_off"]) == ("completed", kind == "cut_off")


@pytest.mark.parametrize(
    ("path", "turns"),
    [
        ("b c a b c a", None),
        ("b c a b c a b", (4, 5, 6, 7)),
        ("d b c a c b a b c", (5, 6, 7, 8, 9)),
        ("b c a b d c a", None),
    ],
)
def test_three_agents_that_begin_a_third_round_are_going_in_circles(played, path, turns):
    run = played(team("a", "b", "c", "d", handoffs="any"), *passing(*path.split()))
    assert [found.turns for found in findings(run) if found.kind == "circle"] == ([turns] if turns else [])


def test_a_second_round_is_a_circle_too_when_a_limit_ends_it(played):
    run = played(team("a", "b", "c", handoffs="any", limits={"max_handoffs": 5}), *passing(*"bcabca"))
    [found] = [found for found in findings(run) if found.kind == "circle"]
    assert found.message == "a, b and c had each had the task, and passed it round for 3 more turns, 4 to 6."
