"""Who gets a thread's next message."""

import pytest

from tests.engine.script import play, say, team
from tests.engine.test_context import follow

INNER = {"kind": "team", "nodes": {"host": {}, "chef": {}}, "edges": [{"from": "host", "to": "chef"}]}
PIPELINE = {
    "kind": "team",
    "nodes": {"host": {}, "chef": {}},
    "edges": [{"from": "host", "to": "chef", "kind": "flow"}],
}
DEEP = {"kind": "team", "nodes": {"inner": INNER}}


@pytest.mark.parametrize(
    ("document", "replies", "expected"),
    [
        (team("a b c d", "a > b", "a > c", "c - d"), [say(to="b"), say("B.")], "b"),
        (team("a b c d", "a > b", "a > c", "c - d"), [say(to="c"), say("C."), say("D.")], "a"),
        (team("a b c", "a - b", "b > c"), [say("A."), say(to="c"), say("C.")], "c"),
        (team({"a": {}, "t": INNER}, "a > t"), [say(to="t"), say("Host.")], "t/host"),
        (team({"a": {}, "t": INNER}, "a > t"), [say(to="t"), say(to="chef"), say("Chef.")], "t/chef"),
        (team({"a": {}, "t": DEEP}, "a > t"), [say(to="t"), say("Host.")], "t/inner/host"),
        (team({"a": {}, "t": PIPELINE}, "a > t"), [say(to="t"), say("Host."), say("Chef.")], "a"),
        (team({"a": {}, "t": INNER}, "a > t", "t - END"), [say(to="t"), say("Host.")], "a"),
    ],
)
async def test_it_is_the_agent_that_replied_if_a_handoff_led_there_and_no_flow_leaves(document, replies, expected):
    run = await play(document, replies)
    for _ in range(2):
        run = await follow(run, document, lambda prompt: say("More."))
        assert (run.summary.status, run.summary.node_history[0]) == ("completed", expected)
        if len(run.summary.node_history) > 1:
            break
