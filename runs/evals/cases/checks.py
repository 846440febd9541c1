"""The checks of a case. Each is a function that says what is wrong, and a line in `Checks`."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel

from runs.evals.cases.behaviour import Behaviour, is_within
from runs.evals.cases.values import Count, Handoffs, PositiveCount, Route, Words, ends_of


@dataclass(frozen=True)
class Failure:
    check: str
    message: str


@dataclass(frozen=True)
class Check:
    label: str
    fault: Callable[[Any, Behaviour], str | None]  # is given the case's value for its key
    help: str = ""
    on_output: bool = False  # else the form lists it under the path
    names_nodes: bool = False  # the form then offers the team's nodes, and a name that it lacks is warned of


def _entry(name: str, behaviour: Behaviour) -> str | None:
    first = next(iter(behaviour.node_history), "nobody")
    return None if behaviour.node_history and is_within(first, name) else f"It began with {first}, not {name}."


def _route(route: str, behaviour: Behaviour) -> str | None:
    agent, wanted = ends_of(route)
    got = next((target for node, target in behaviour.routes.items() if node.casefold() == agent.casefold()), None)
    if got is None:
        return f"{agent} chose no route."
    if got.casefold() == wanted.casefold():
        return None
    if got.casefold() == agent.casefold():
        return f"{agent} answered itself, and did not hand off to {wanted}."
    return f"{agent} handed off to {got}, {'and did not answer itself' if agent == wanted else f'not {wanted}'}."


def _min_distinct_agents(least: int, behaviour: Behaviour) -> str | None:
    count = len(behaviour.agents)
    return f"Only {count} of the {least} agents wanted took a turn." if count < least else None


def _required_agents(names: list[str], behaviour: Behaviour) -> str | None:
    return _listed("Never took a turn", (name for name in names if not behaviour.visited(name)))


def _forbidden_agents(names: list[str], behaviour: Behaviour) -> str | None:
    return _listed("Took a turn", filter(behaviour.visited, names))


def _handoffs(handoffs: list[str], behaviour: Behaviour) -> str | None:
    return _listed("Never handed off", missing_from(behaviour.handoffs, handoffs))


def _tools_called(tools: list[str], behaviour: Behaviour) -> str | None:
    return _listed("Never called", missing_from(behaviour.tools, tools))


def _max_turns(most: int, behaviour: Behaviour) -> str | None:
    count = len(behaviour.node_history)
    return f"It took {count} turns; the most allowed is {most}." if count > most else None


def _no_guardrail(_: bool, behaviour: Behaviour) -> str | None:
    return _listed("A limit fired", behaviour.limits)


def _keywords(keywords: list[str], behaviour: Behaviour) -> str | None:
    output = _plain(behaviour.output)
    return _listed("Not in the output", (f"“{word}”" for word in keywords if _plain(word) not in output))


def _forbidden_keywords(keywords: list[str], behaviour: Behaviour) -> str | None:
    output = _plain(behaviour.output)
    return _listed("In the output", (f"“{word}”" for word in keywords if _plain(word) in output))


def _cites(documents: list[str], behaviour: Behaviour) -> str | None:
    names = {*behaviour.cited, *(path.rpartition("/")[2] for path in behaviour.cited)}
    return _listed("Not cited", missing_from(names, documents))


def _no_invented_sources(_: bool, behaviour: Behaviour) -> str | None:
    return _listed("Cited, but no tool returned it", behaviour.invented)


_ANYWHERE = "Not even in a delegate or a nested team. A run that ends at a limit always fails."
_ROUTE = "Where an agent first sends the last message. Name it twice if it should answer itself."
_ANY_CASE = "With commas between. Each must be in the output, in any letter case."


class Checks(BaseModel):
    """The registry. Files, the API, the form and the results all take their checks from these lines."""

    entry: Annotated[str, Check("Begins with", _entry, names_nodes=True)] = ""
    route: Annotated[Route, Check("Route", _route, _ROUTE)] = ""
    min_distinct_agents: Annotated[Count | None, Check("Least number of agents", _min_distinct_agents)] = None
    required_agents: Annotated[Words, Check("Required agents", _required_agents, names_nodes=True)] = []
    forbidden_agents: Annotated[Words, Check("Forbidden agents", _forbidden_agents, names_nodes=True)] = []
    handoffs: Annotated[Handoffs, Check("Handoffs", _handoffs, "Each must happen.")] = []
    tools_called: Annotated[Words, Check("Tools called", _tools_called, "Each must run.")] = []
    max_turns: Annotated[PositiveCount | None, Check("Most turns", _max_turns)] = None
    no_guardrail: Annotated[bool, Check("Stays within the limits", _no_guardrail, _ANYWHERE)] = False
    keywords: Annotated[Words, Check("Keywords", _keywords, _ANY_CASE, on_output=True)] = []
    forbidden_keywords: Annotated[
        Words, Check("Forbidden keywords", _forbidden_keywords, "None may be in the output.", on_output=True)
    ] = []
    cites: Annotated[
        Words, Check("Cites", _cites, "Names of documents. The output must cite each.", on_output=True)
    ] = []
    no_invented_sources: Annotated[
        bool, Check("Cites only what a search returned", _no_invented_sources, on_output=True)
    ] = False


CHECKS: dict[str, Check] = {key: field.metadata[-1] for key, field in Checks.model_fields.items()}


def failures(case: Checks, behaviour: Behaviour) -> list[Failure]:
    faults = ((key, CHECKS[key].fault(value, behaviour)) for key, value in asked(case).items())
    return [Failure(key, message) for key, message in faults if message]


def asked(case: Checks) -> dict[str, Any]:
    """The checks that a case sets, with their values."""
    return {key: value for key in CHECKS if (value := getattr(case, key))}


def named_nodes(case: Checks) -> list[str]:
    values = (value for key, value in asked(case).items() if CHECKS[key].names_nodes)
    return list(dict.fromkeys(name for value in values for name in ([value] if isinstance(value, str) else value)))


def missing_from(known: Iterable[str], names: Iterable[str]) -> list[str]:
    """A case may spell a name in any letter case."""
    folded = {name.casefold() for name in known}
    return [name for name in names if name.casefold() not in folded]


def _listed(opening: str, items: Iterable[str]) -> str | None:
    listed = ", ".join(items)
    return f"{opening}: {listed}." if listed else None


def _plain(text: str) -> str:
    """Without what makes the same words differ: letter case, how an accent is encoded, and line wrapping."""
    return " ".join(unicodedata.normalize("NFKC", text.casefold()).split())
