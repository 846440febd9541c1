from designer import gallery
from tests.support.model_server import Say, call, handoff


def test_an_eval_sees_a_handoffs_tool_and_a_blocked_message(evaluate, model):
    def reply(seen):
        answered = seen.messages[-1]["role"] == "tool"
        if "You sort" in seen.system:
            return '{"topic": "other"}' if "poem" in seen.messages[-1]["content"] else '{"topic": "seats"}'
        if "front desk" in seen.system:
            return Say(handoff("seats")) if answered else Say(call("verify_booking", code="K7Q2LM"))
        return "You have 12A." if answered else Say(call("change_seat", seat="12A"))

    model.answer(reply)
    template = gallery.find("airline-desk")
    results = evaluate([template.cases[0], template.cases[-1]], template.document | {"model": "mock/test-model"})
    assert (results.overall.rate.passed, results.overall.rate.total) == (2, 2)
