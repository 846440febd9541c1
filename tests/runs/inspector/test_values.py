from runs.inspector.projection import Projection
from tests.engine.script import play, say, team


async def test_rows_show_the_state_a_verdict_and_a_fan():
    nodes = {"plan": {"save_as": "plan"}, "work": {"kind": "reply", "text": "**{item}**"}, "check": {}}
    each = {"from": "plan", "to": "work", "kind": "flow", "each": "{state.plan}"}
    guard = {"node": "check", "pass_if": {"equals": "ok"}, "reply": "No."}
    document = team(nodes, each, state={"plan": []}, input_guards=[guard], output_guards=[guard])
    run = await play(document, [say("ok"), say('["a", "b"]'), say("bad")])
    rows = Projection(run.graph).apply(run.log)["rows"]

    def shown(kind, *fields):
        return [tuple(row[field] for field in fields) for row in rows if row["kind"] == kind]

    assert shown("variable", "name", "value") == [("plan", "[]"), ("plan", '[\n  "a",\n  "b"\n]')]
    assert shown("guard", "stage", "passed", "turn", "guardTurn") == [("input", True, 0, -1), ("output", False, 3, -2)]
    [(fan, turn, count)] = shown("fan", "fan", "turn", "count")
    assert (turn, count) == (1, 2)
    items = [item for (item,) in shown("turn", "item") if item]
    assert items == [{"fan": fan, "index": 0, "text": "a"}, {"fan": fan, "index": 1, "text": "b"}]
    assert any("<strong>b</strong>" in html for (html,) in shown("reply", "html"))
    assert shown("variable", "turn") == [(None,), (1,)]
    assert shown("counts", "turns")[-1] == (1,)


async def test_an_item_that_is_cut_short_says_why():
    each = {"from": "plan", "to": "work", "kind": "flow", "each": ["a"]}
    loop = [{"from": "work", "to": "other"}, {"from": "other", "to": "work"}]
    document = team("plan work other", each, *loop, limits={"max_handoffs": 0})
    run = await play(document, [say("Go"), say(to="other")])
    [ended] = [row for row in Projection(run.graph).apply(run.log)["rows"] if row["kind"] == "return"]
    assert (ended["turn"], ended["item"]["index"], ended["reason"]) == (2, 0, "max_handoffs")
    assert ended["failure"]
