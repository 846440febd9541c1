"""AutoGen's termination conditions, as a stop phrase and limits."""

from dataclasses import dataclass, field

from designer.importers.autogen.component import Component
from designer.importers.notes import Notes


@dataclass
class Stopping:
    phrase: str = ""
    turns: int | None = None  # of participants
    limits: dict[str, float] = field(default_factory=dict)
    after: list[str] = field(default_factory=list)  # the participants whose reply ends the team
    after_anyone: bool = False
    pauses_for: list[str] = field(default_factory=list)  # handoff targets that mean the person

    def allow_turns(self, turns: float | None) -> None:
        if turns is not None:
            self.turns = max(1, int(min(turns, self.turns or turns)))

    def ends_after(self, participant: str) -> bool:
        return self.after_anyone or participant in self.after


def stopping_of(team: Component, notes: Notes) -> Stopping:
    stopping = Stopping()
    stopping.allow_turns(team.number("max_turns"))
    waiting = team.children("termination_condition")
    while waiting:
        condition = waiting.pop(0)
        if condition.kind == "AndTerminationCondition":
            notes.add("AutoGen stopped when several conditions held together. Here each of them stops the team alone.")
        if "conditions" in condition.unread:
            waiting += condition.children("conditions")
        else:
            _read(condition, stopping, notes)
        condition.report(condition.kind, notes)
    return stopping


def _read(condition: Component, stopping: Stopping, notes: Notes) -> None:
    match condition.kind:
        case "MaxMessageTermination":
            # The task is the first message.
            stopping.allow_turns(messages - 1 if (messages := condition.number("max_messages")) else None)
        case "TextMentionTermination":
            _phrase(condition.needed_text("text"), stopping, notes)
        case "TimeoutTermination" if seconds := condition.number("timeout_seconds"):
            stopping.limits["execution_timeout"] = seconds
        case "TokenUsageTermination" if tokens := condition.number("max_total_token"):
            stopping.limits["max_total_tokens"] = tokens
        case "HandoffTermination":
            stopping.pauses_for.append(condition.needed_text("target"))
        case "SourceMatchTermination":
            stopping.after += condition.names("sources")
        case "TextMessageTermination":
            sources = condition.names("source")
            stopping.after += sources
            stopping.after_anyone |= not sources
        case _:
            notes.add(f"The stop condition `{condition.kind}` has no counterpart here, and was left out.")


def _phrase(text: str, stopping: Stopping, notes: Notes) -> None:
    if stopping.phrase and text != stopping.phrase:
        notes.add(f"A team has one stop phrase here, `{stopping.phrase}`, so `{text}` was left out.")
    else:
        stopping.phrase = text
        notes.add(
            f"`{text}` stops the team when a reply ends with it. In AutoGen it could stand anywhere in a message."
        )
