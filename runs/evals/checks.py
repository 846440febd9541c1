"""The checks of a case. Each is a key of `Case`, a function that says what is wrong, and a line in `CHECKS`."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from runs.evals.case import Case
from runs.evals.conduct import Conduct, is_within


@dataclass(frozen=True)
class Failure:
    check: str
    message: str


@dataclass(frozen=True)
class Check:
    label: str
    fault: Callable[[Any, Conduct], str | None]  # is given the case's value for its key


def _entry(name: str, conduct: Conduct) -> str | None:
    first = next(iter(conduct.node_history), "nobody")
    return None if conduct.node_history and is_within(first, name) else f"It began with {first}, not {name}."


def _min_distinct_agents(least: int, conduct: Conduct) -> str | None:
    count = len(conduct.agents)
    return f"Only {count} of the {least} agents wanted took a turn." if count < least else None


def _required_agents(names: list[str], conduct: Conduct) -> str | None:
    return _listed("Never took a turn", (name for name in names if not conduct.visited(name)))


def _forbidden_agents(names: list[str], conduct: Conduct) -> str | None:
    return _listed("Took a turn", filter(conduct.visited, names))


def _handoffs(handoffs: list[str], conduct: Conduct) -> str | None:
    return _listed("Never handed off", (handoff for handoff in handoffs if handoff not in conduct.handoffs))


def _tools_called(tools: list[str], conduct: Conduct) -> str | None:
    return _listed("Never called", (tool for tool in tools if tool not in conduct.tools))


def _max_turns(most: int, conduct: Conduct) -> str | None:
    count = len(conduct.node_history)
    return f"It took {count} turns; the most allowed is {most}." if count > most else None


def _no_guardrail(_: bool, conduct: Conduct) -> str | None:
    return _listed("A limit fired", conduct.guardrails)


def _keywords(keywords: list[str], conduct: Conduct) -> str | None:
    output = _plain(conduct.output)
    return _listed("Not in the output", (f"“{word}”" for word in keywords if _plain(word) not in output))


def _forbidden_keywords(keywords: list[str], conduct: Conduct) -> str | None:
    output = _plain(conduct.output)
    return _listed("In the output", (f"“{word}”" for word in keywords if _plain(word) in output))


CHECKS = {
    "entry": Check("Begins with", _entry),
    "min_distinct_agents": Check("Least number of agents", _min_distinct_agents),
    "required_agents": Check("Required agents", _required_agents),
    "forbidden_agents": Check("Forbidden agents", _forbidden_agents),
    "handoffs": Check("Handoffs", _handoffs),
    "tools_called": Check("Tools called", _tools_called),
    "max_turns": Check("Most turns", _max_turns),
    "no_guardrail": Check("Stays within the guardrails", _no_guardrail),
    "keywords": Check("Keywords", _keywords),
    "forbidden_keywords": Check("Forbidden keywords", _forbidden_keywords),
}


def failures(case: Case, conduct: Conduct) -> list[Failure]:
    faults = ((key, CHECKS[key].fault(value, conduct)) for key, value in asked(case).items())
    return [Failure(key, message) for key, message in faults if message]


def asked(case: Case) -> dict[str, Any]:
    """The checks that a case sets, with their values."""
    return {key: value for key in CHECKS if (value := getattr(case, key))}


def _listed(opening: str, items: Iterable[str]) -> str | None:
    listed = ", ".join(items)
    return f"{opening}: {listed}." if listed else None


def _plain(text: str) -> str:
    """Without what makes the same words differ: letter case, how an accent is encoded, and line wrapping."""
    return " ".join(unicodedata.normalize("NFKC", text.casefold()).split())
