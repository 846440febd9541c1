"""What a model is shown of the memory: all of it, or the facts most likely to matter when room is short."""

import re

from swarmstudio.engine.events import MemoryScope
from swarmstudio.engine.prompt.quoting import inert
from swarmstudio.text import estimate_tokens

Memories = dict[MemoryScope, dict[str, str]]

_ABOUT: dict[MemoryScope, str] = {"user": "this user", "thread": "this conversation"}
_HEADING_TOKENS = 20
_WORD = re.compile(r"[^\W_]{3,}")


def lines(memory: Memories) -> list[str]:
    return [
        line
        for scope, about in _ABOUT.items()
        if (facts := memory.get(scope))
        for line in (f"Remembered about {about}:", *(_line(*fact) for fact in facts.items()))
    ]


def within(memory: Memories, task: str, room: int) -> tuple[Memories, str]:
    """The facts that fit, and what was left out, in words. Those that share words with the task, then the newest."""
    facts = [(scope, key, value) for scope in _ABOUT for key, value in memory.get(scope, {}).items()]
    sizes = {fact: estimate_tokens(_line(*fact[1:])) + 1 for fact in facts}
    room -= _HEADING_TOKENS
    if sum(sizes.values()) <= room or not facts:
        return memory, ""
    asked, kept = _words(task), set()
    for fact in sorted(facts, key=lambda fact: len(asked & _words(" ".join(fact[1:]))))[::-1]:
        if sizes[fact] <= room:
            kept.add(fact)
            room -= sizes[fact]
    shown = {scope: {k: v for k, v in entries.items() if (scope, k, v) in kept} for scope, entries in memory.items()}
    return shown, (
        f"Left out {len(facts) - len(kept)} of {len(facts)} remembered facts; "
        "delete those that are no longer needed on the Memory page."
    )


def _line(key: str, value: str) -> str:
    return inert(f"- {key}: {value}")


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))
