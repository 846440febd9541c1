"""Limits that the team cannot keep to, or that can never fire."""

from collections.abc import Iterator

from swarmstudio.engine.lint.problems import Problem, setting, warning
from swarmstudio.engine.lint.scope import CheckedTeam
from swarmstudio.engine.spec import NestedTeam

WINDOW = "repetitive_handoff_detection_window"
UNIQUE = "repetitive_handoff_min_unique_agents"


def repetition_rule_can_be_met(scope: CheckedTeam) -> Iterator[Problem]:
    limits = scope.level.limits
    window, wanted = limits.repetitive_handoff_detection_window, limits.repetitive_handoff_min_unique_agents
    routers = sum(agent.must_hand_off for agent in scope.agents.values())
    available = len(scope.team.nodes) - routers
    at_window, at_unique = scope.at("limits", WINDOW), scope.at("limits", UNIQUE)
    rule = f"The repetition rule asks for {wanted} different agents in every {window} turns"
    if window and wanted > window:
        fix = setting(f"Look at {2 * wanted} turns", at_window, 2 * wanted)
        yield warning("repetition_unmeetable", f"{rule}, which no team can meet.", at_unique, fix)
    elif window and wanted > available:
        message = f"{rule}, but the team has only {available}{', not counting routers' if routers else ''}."
        fix = setting(f"Ask for {available}", at_unique, available)
        yield warning("repetition_unmeetable", f"{message} Any longer run fails.", at_unique, fix)
    elif window and wanted < 2 <= available:
        message = f"The repetition rule can never fire until `{UNIQUE}` is at least 2."
        yield warning("repetition_off", message, at_unique)
    elif wanted > 1 and not window:
        fix = setting(f"Look at {2 * wanted} turns", at_window, 2 * wanted)
        yield warning("repetition_off", f"The repetition rule is off while `{WINDOW}` is 0.", at_window, fix)


def turns_suffice(scope: CheckedTeam) -> Iterator[Problem]:
    if scope.team.stop_phrase.strip() or not scope.has(scope.team.entry_name):
        return
    certain, frontier = set(), [scope.team.entry_name]
    while frontier:
        if (name := frontier.pop()) not in certain:
            certain.add(name)
            frontier += [] if scope.targets(name, "handoff") else scope.always_next(name)
    needed = sum(not isinstance(scope.team.nodes.get(name), NestedTeam) for name in certain)
    if needed > scope.level.max_iterations:
        place = scope.at("limits", "max_iterations")
        message = f"The flow takes at least {needed} turns, but `max_iterations` is {scope.level.max_iterations}."
        yield warning("too_few_turns", message, place, setting(f"Allow {needed}", place, needed))
