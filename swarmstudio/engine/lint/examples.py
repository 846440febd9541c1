"""Examples that cannot route anything."""

from collections.abc import Iterator

from swarmstudio.engine.lint.problems import Problem, error, removing, warning
from swarmstudio.engine.lint.scope import CheckedTeam
from swarmstudio.engine.spec import MAX_EXAMPLES_OF_AN_AGENT
from swarmstudio.engine.teamfile import Place
from swarmstudio.text import shorten


def _lists(scope: CheckedTeam) -> dict[str, list[tuple[Place, str, list[str]]]]:
    """By the agent that decides: each list's place, the node that it leads to, and its examples."""
    found: dict[str, list[tuple[Place, str, list[str]]]] = {}
    for place, edge in scope.edges():
        if edge.examples and edge.kind == "handoff":
            found.setdefault(edge.source, []).append(((*place, "examples"), edge.to, edge.examples))
    for name, agent in scope.agents.items():
        if agent.examples and name in found and not agent.must_hand_off:
            found[name].append((scope.at("nodes", name, "examples"), name, agent.examples))
    return found


def examples_are_used(scope: CheckedTeam) -> Iterator[Problem]:
    for place, edge in scope.edges():
        if edge.examples and edge.kind != "handoff":
            here = (*place, "examples")
            yield warning("unused_key", "Only a handoff uses `examples`.", here, removing("Remove them", here))
    for name, agent in scope.agents.items():
        if agent.examples and agent.must_hand_off:
            here = scope.at("nodes", name, "examples")
            message = f"`{name}` only routes, so it keeps no message. Put its examples on its edges."
            yield warning("unused_key", message, here, removing("Remove them", here))


def examples_agree(scope: CheckedTeam) -> Iterator[Problem]:
    for name, lists in _lists(scope).items():
        if (count := sum(len(examples) for _, _, examples in lists)) > MAX_EXAMPLES_OF_AN_AGENT:
            message = f"`{name}` and its edges have {count:,} examples, and the limit is {MAX_EXAMPLES_OF_AN_AGENT:,}."
            yield error("too_many_examples", message, scope.at("nodes", name))
        first: dict[str, str] = {}
        for place, target, examples in lists:
            for index, example in enumerate(examples):
                if example.strip() and (other := first.setdefault(example.strip().casefold(), target)) != target:
                    message = f"“{shorten(example, 60)}” is an example for both `{other}` and `{target}`."
                    yield warning("example_twice", message, place, removing("Remove it here", (*place, index)))


def encoder_is_set_up(scope: CheckedTeam) -> Iterator[Problem]:
    if scope.setup is None or scope.setup.encoder or not scope.graph.nodes_with_examples:
        return
    path = next(path for path in scope.graph.nodes if path in scope.graph.nodes_with_examples)
    if scope.of(path) is scope:
        message = "Examples do nothing until an admin sets up an encoder, such as with `swarmstudio fetch-encoder`."
        yield warning("missing_encoder", message, scope.at("nodes", path.rpartition("/")[2]))
