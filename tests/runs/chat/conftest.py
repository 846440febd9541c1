from datetime import timedelta

import pytest
from django.utils import timezone

from designer.actions import create_team
from tests.support.model_server import Say, call, handoff
from tests.support.waiting import wait_for

ORDER = {"type": "object", "properties": {"order": {"type": "string"}}}
SHOP = {
    "name": "Fern & Finch <support>",
    "output": "conversation",
    "nodes": {
        "front_desk": {"prompt": "You greet. hidden-prompt"},
        "billing": {"prompt": "You bill. hidden-prompt", "tools": ["refund", "ask_user"]},
    },
    "edges": [{"from": "front_desk", "to": "billing", "when": "Money."}],
    "tools": {"refund": {"kind": "fixed", "reply": "hidden-result", "approval": True, "parameters": ORDER}},
}


def staff(seen):
    """The front desk passes refunds on. Billing asks which order, and refunds it."""
    last = seen.messages[-1]
    if "You greet." in seen.system:
        if "refund" in last["content"]:
            return Say("Let me get billing.", handoff("billing", "hidden-handoff"), reasoning="hidden-reasoning")
        return f"Desk heard: {last['content']}"
    if last["role"] == "tool":
        if last["content"] == "hidden-result":
            return "Your refund is **on its way**."
        return Say("Thanks, one moment.", call("refund", order="hidden-argument"))
    if "hidden-handoff" in last["content"]:
        return Say(call("ask_user", question="Which order?"))
    return f"Billing heard: {last['content']}"


@pytest.fixture(autouse=True)
def within_one_day():
    """A chat's daily counts start again at midnight UTC, so no test begins in the minute before it."""
    minute = timedelta(minutes=1)
    wait_for(lambda: (now := timezone.now()).date() == (now + minute).date(), "midnight to pass", timeout=90)


@pytest.fixture
def shop(owner, model_server):
    model_server.answer(staff)
    model_server.connect(price=(1000, 1000), default=True)  # a call costs $0.015
    return create_team(owner, SHOP, publish=True)
