from swarmstudio.engine.events import Exchange
from swarmstudio.engine.ports import ModelError
from tests.engine.script import call, play, say, team

PAGE = "A line of a long page. " * 1600
READER = team({"a": {"tools": ["look"]}}, tools={"look": {"kind": "fixed", "reply": PAGE}})
FACTS = {f"fact{number}": f"Number {number}. " + "Something worth keeping. " * 8 for number in range(200)}


def sent(run):
    return "\n".join(message.text for message in run.model.prompts[-1].messages)


async def test_an_earlier_tool_result_is_shortened_and_its_question_and_answer_stay():
    notes = f"[Turn 1] a:\nCalled look({{}}), which returned: {PAGE}\nCalled ask_user({{}}), which returned: In blue."
    history = [Exchange(task="Sum up the page.", notes=notes, reply="It is about lines.", number=1)]
    run = await play(READER, [say("Done.")], "Translate your answer.", history=history, tokens=8192)
    for kept in ("Sum up the page.", "A line of a long page.", "In blue.", "It is about lines."):
        assert kept in sent(run)
    assert run.of("model_replied") and len(sent(run)) < 25_000
    assert "Shortened the tool results in earlier message 1." in run.of("notice")[0].message


async def test_a_new_tool_result_does_not_push_the_last_exchange_out():
    history = [Exchange(task="Who wrote it?", reply="Ada did.", number=1)]
    run = await play(READER, [say("", call("look")), say("Done.")], history=history, tokens=8192)
    assert "Ada did." in sent(run)
    assert 10_000 < len(sent(run)) < 25_000


async def test_a_long_thread_does_not_squeeze_out_the_result_that_the_model_has_yet_to_read():
    history = [Exchange(task=f"Question {n}.", reply="An answer. " * 100, number=n) for n in range(1, 100)]
    run = await play(READER, [say("", call("look")), say("Done.")], history=history, tokens=8192)
    assert len(run.model.prompts[-1].messages[-1].text) >= 8000
    assert "Question 99." in sent(run) and "Question 1." not in sent(run)


async def test_a_long_question_is_cut_so_that_its_answer_stays():
    history = [Exchange(task=f"Sum this up: {PAGE}", reply="It is about lines.", number=1)]
    assert "It is about lines." in sent(await play(READER, [say("Done.")], history=history, tokens=8192))


async def test_too_many_facts_leave_the_relevant_and_the_newest_and_the_notice_names_memory():
    memory = {"user": {"allergy": "Peanuts make them ill."} | FACTS}
    run = await play(team("a"), [say("No.")], "Can I eat peanuts?", memory=memory, tokens=8192)
    assert "- allergy: " in sent(run) and "- fact199: " in sent(run) and "- fact0: " not in sent(run)
    assert "of 201 remembered facts" in run.of("notice")[0].message
    assert "Memory page" in run.of("notice")[0].message


async def test_facts_give_way_in_a_window_that_only_a_refusal_reveals():
    def model(prompt):
        return ModelError("Too long.", "overflow") if len(prompt.messages[0].text) > 15_000 else say("Hello.")

    assert (await play(team("a"), model, memory={"user": FACTS})).summary.status == "completed"


async def test_what_it_saw_quotes_a_long_history_in_one_entry_and_stays_exact():
    history = [Exchange(task="Again.", notes="\n\n[Turn 1] a:", reply="OK", number=n) for n in range(1, 301)]
    run = await play(team("a b", "a > b"), [say(to="b"), say("OK")], "Again.", history=history)
    first, second = (event.request for event in run.of("model_called"))
    assert (first.quoted, second.quoted) == ([(2, 1, 300, 0)], [])
    assert len(second.ranges) < 8
    bodies = [(await run.model.prepare(prompt)).body for prompt in run.model.prompts]
    assert [run.state.archive.unpack(request) for request in (first, second)] == bodies
