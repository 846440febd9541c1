from swarmstudio.engine import threads
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.ports import ModelError
from swarmstudio.engine.prompt import context
from swarmstudio.engine.spec import Team
from tests.engine.script import FixedToolbox, Played, call, play, say, team


def ring(handoffs):
    return team("a b", handoffs="any", limits={"max_handoffs": handoffs, "max_iterations": handoffs + 1})


def chatter(prompt):
    turn = len(prompt.node_history)
    return say("word " * 100, to="ab"[turn % 2], message=f"Message {turn}.")


def length(prompt):
    return len(prompt.system) + sum(len(message.text) for message in prompt.messages)


async def test_a_long_run_in_a_small_window_keeps_the_task_and_the_latest_handoff():
    run = await play(ring(30), chatter, tokens=1000)
    assert run.summary.reason == "max_iterations"
    assert max(map(length, run.model.prompts)) < 2500
    assert run.shown("a").startswith("The task.")
    assert "Message 30." in run.shown("a")
    assert "from turn 1 to" in run.of("notice")[-1].message


async def test_an_unknown_window_is_learnt_from_the_servers_refusal():
    run = await play(ring(30), lambda p: ModelError("Too long.", "overflow") if length(p) > 3000 else chatter(p))
    assert run.summary.reason == "max_iterations"
    assert len(run.of("model_failed")) <= 2


async def test_a_huge_tool_result_is_cut_to_fit():
    document = team({"a": {"tools": ["look"]}}, tools={"look": {"kind": "fixed", "reply": "好" * 50_000}})
    run = await play(document, [say("", call("look")), say("Done.")], tokens=2000)
    assert 500 < length(run.model.prompts[-1]) < 1700
    assert run.notices == ["history_trimmed"]


async def test_a_task_that_cannot_fit_says_what_to_raise():
    run = await play(team("a"), [ModelError("Too long.", "overflow")], "word " * 5000, tokens=1000)
    assert run.result == ("failed", "context_overflow", "a")
    assert "num_ctx" in run.summary.message


async def test_what_it_saw_is_exact_and_a_call_takes_the_same_space_however_late():
    run = await play(ring(200), lambda prompt: say('Same\n\n"} {"role": text', to="ab"[len(prompt.node_history) % 2]))
    state, calls = run.state, run.of("model_called")
    sent = [(await run.model.prepare(prompt)).body for prompt in run.model.prompts]
    assert [state.archive.unpack(event.request) for event in calls] == sent
    assert len(run.lines[calls[200].seq - 1]) < len(run.lines[calls[10].seq - 1]) + 20


async def test_the_preview_is_what_the_model_gets():
    document = team({"a": {"role": "Guide", "prompt": "Help.", "task": "Plan."}, "b": {}}, "a > b")
    preview = await context.preview(Graph(Team.model_validate(document)), "a", FixedToolbox(), "The task.")
    assert preview == (await play(document, [say("Hi.")])).model.prompts[0]
    assert preview.system.startswith("Role: Guide\n\nHelp.")


async def follow(earlier, document, replies):
    graph = Graph(Team.model_validate(document))
    carried = threads.carry_on(graph, earlier.graph, earlier.state)
    return await Played(document, replies, "And then?", **vars(carried)).drive()


async def test_the_next_message_goes_to_the_active_agent_with_the_history():
    document = team({"a": {"tools": ["look"]}, "b": {}}, "a > b", tools={"look": {"kind": "fixed", "reply": "CA123"}})
    first = await play(document, [say("", call("look"), to="b"), say("Booked.")])
    third = await follow(await follow(first, document, [say("Yes.")]), document, [say("Bye.")])
    assert third.summary.node_history == ["b"]
    texts = [message.text for message in third.model.prompts[0].messages]
    assert (texts[1], texts[3], texts[4]) == ("Booked.", "Yes.", "And then?")
    assert "CA123" in texts[0]


async def test_the_next_message_goes_to_the_entry_if_the_agent_is_gone_or_the_team_has_flows():
    first = await play(team("a b", "a > b"), [say(to="b"), say("Hi.")])
    for document in (team("a c"), team("a b", "b - a")):
        assert (await follow(first, document, [say("Hi.")])).summary.node_history == ["a"]


async def test_a_handoff_inside_a_delegation_does_not_move_the_thread():
    document = team("boss a b", "boss ? a", "a > b")
    first = await play(document, [say("", call("ask_a", task="Go")), say(to="b"), say("B."), say("Done.")])
    assert (await follow(first, document, [say("Hi.")])).summary.node_history == ["boss"]


async def test_the_history_has_the_reply_that_the_user_was_given():
    run = await play(team("a b", "a - b", output={"node": "a"}), [say("The draft."), say("A remark.")])
    (exchange,) = threads.carry_on(run.graph, run.graph, run.state).history
    assert exchange.reply == "The draft."
    assert "A remark." in exchange.notes
