"""What the scripted model says as each agent of the Game design document template."""

from dataclasses import dataclass

from tests.support.model_server import Say, handoff
from tests.support.model_wire import Seen

TASK = "A cooking roguelike in a cursed castle"
# The playtester accepts the design only while its prompt has these words.
RULE_TO_ACCEPT = "accept the design and stop"


@dataclass(frozen=True)
class Line:
    """Said by the agent whose prompt has `role`, once the conversation holds `cue`."""

    role: str
    cue: str
    text: str
    to: str = ""
    message: str = ""


LINES = [
    Line(
        "You are the mechanic designer",
        "",
        "Core loop. Raid a floor for ingredients, cook three dishes before dawn, and serve them to the castle's "
        "guests. Each dish lifts one curse. A burnt one adds another.",
        "level_architect",
        "Lay out floors that make ingredients scarce.",
    ),
    Line(
        "You are the level architect",
        "",
        "Four floors: the Pantry teaches foraging, the Cellar timing, the Orangery rare herbs, and the Great Hall "
        "tests all three. Rooms reshuffle at dawn.",
        "narrative_weaver",
        "Why does the cook stay in the castle?",
    ),
    Line(
        "You are the narrative designer",
        "",
        "The curse. The last royal cook served a feast that nobody finished. Each dish frees one guest, and each "
        "guest remembers one room.",
        "lore_keeper",
        "Check that this fits rooms that reshuffle.",
    ),
    Line(
        "You are the keeper of the lore",
        "",
        "It fits, if a remembered room stays where it is. The castle can only move what everyone has forgotten.",
        "playtest_simulator",
        "Do fixed rooms make late floors too easy?",
    ),
    Line(
        "You are the playtester",
        "",
        "Played three nights on paper. With four rooms fixed, the Pantry route is always safe, so scarcity stops "
        "mattering.",
        "level_architect",
        "The Pantry route is too safe. Make it cost something.",
    ),
    Line(
        "You are the level architect",
        "The Pantry route is too safe",
        "Ingredients in a fixed room now spoil after one night, so the safe route feeds only the first guest.",
        "playtest_simulator",
        "Try the Pantry again, with spoilage.",
    ),
    Line(
        RULE_TO_ACCEPT,
        "Try the Pantry again",
        "Spoilage works: an expert now leaves the safe route by the second night. Verdict: build it.",
    ),
]


def reply(seen: Seen, pace: float) -> Say:
    """The last line that fits, at `pace` seconds a word."""
    line = next(line for line in reversed(LINES) if line.role in seen.system and line.cue in seen.text)
    calls = [handoff(line.to, line.message)] if line.to else []
    return Say(line.text, *calls, pace=pace, usage=(len(seen.text) // 4, len(line.text) // 4))
