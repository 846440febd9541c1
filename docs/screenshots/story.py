"""The team of docs/fixing-a-team.md, its cases, and what the scripted model says as each of its agents."""

from tests.support.model_server import Say, handoff
from tests.support.model_wire import Seen
from tests.support.studio import ROOT

TEAM = (ROOT / "docs/fixing-a-team.md").read_text().partition("```yaml\n")[2].partition("```")[0]
TASK = "The kettle came broken. I want my money back."
CASES = [
    {"task": "Why does my invoice list two deliveries?", "route": "front -> billing"},
    {"task": "How do I send back these shoes?", "route": "front -> returns"},
]


def reply(seen: Seen) -> Say:
    """`front` takes its edge's `when` at its word, so whatever mentions money goes to billing."""
    parts: list[object]
    if "You arrange returns" in seen.system:
        parts = ["I have mailed you a return label. Your refund follows as soon as the parcel reaches us."]
    elif "You explain invoices" not in seen.system:
        parts = [handoff("returns", "A return.") if "shoes" in seen.text else handoff("billing", "It is about money.")]
    elif TASK in seen.text:
        parts = ["The payment is in order.", handoff("front", "A broken kettle is not a billing matter.")]
    else:
        parts = ["Your order came in two parcels, and only one delivery was charged."]
    return Say(*parts, pace=0.03, usage=(len(seen.text) // 4, 20))
