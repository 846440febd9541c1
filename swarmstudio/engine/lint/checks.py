"""Every check, and running them."""

import json
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from swarmstudio.engine import teamfile
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.lint import branching, edges, examples, limits, names, places, readiness, routes, values
from swarmstudio.engine.lint.of_prompts import prompts
from swarmstudio.engine.lint.of_tools import approvers, credentials, json_schemas, python_code, tools
from swarmstudio.engine.lint.problems import Fix, Operation, Problem, Setup, error, removing
from swarmstudio.engine.lint.scope import Check, CheckedTeam
from swarmstudio.engine.spec import Team
from swarmstudio.engine.teamfile import Document, Fault, Place, TeamFileError
from swarmstudio.engine.teamfile.large_files import LARGE, apart_if
from swarmstudio.engine.teamfile.shape import teams_in
from swarmstudio.engine.teamfile.source import check_bounds

# A file that is wrong all over is answered quickly, and the rest show once these are fixed.
_MOST_OF_A_CHECK = 200
_MANY_NODES = 50  # some checks look at every pair

CHECKS: tuple[Check, ...] = (
    names.entry_exists,
    names.edge_ends_exist,
    names.seen_nodes_exist,
    names.guard_nodes_exist,
    names.output_node_exists,
    names.tools_exist,
    names.installed_tools_exist,
    edges.only_agents_decide,
    edges.keys_suit_the_kind,
    edges.lists_and_tools_suit_the_kind,
    edges.no_edge_is_doubled,
    edges.routers_can_hand_off,
    edges.handoffs_say_when,
    edges.open_swarm_is_described,
    examples.examples_are_used,
    examples.examples_agree,
    routes.every_node_is_reached,
    routes.loops_have_a_way_out,
    routes.branches_meet_at_a_join,
    routes.seen_nodes_come_first,
    branching.some_edge_is_always_taken,
    branching.conditions_are_filled_in,
    branching.conditions_can_hold,
    branching.review_loops_give_the_work,
    prompts.named_teammates_exist,
    prompts.named_teammates_have_an_edge,
    prompts.pairs_know_when_to_stop,
    prompts.stop_phrase_is_told,
    prompts.inputs_match_placeholders,
    values.placeholders_can_be_filled,
    values.guards_can_judge,
    limits.repetition_rule_can_be_met,
    limits.turns_suffice,
    json_schemas.schemas_are_valid,
    tools.tool_steps_have_their_arguments,
    tools.mcp_steps_name_one_tool,
    tools.deadlines_have_an_approval,
    tools.requests_can_be_sent,
    tools.placeholders_are_parameters,
    python_code.code_can_run,
    tools.every_tool_is_used,
    approvers.approvers_are_asked,
)
# These compare names with what the studio has, which is quick for any team.
SETUP_CHECKS: tuple[Check, ...] = (
    approvers.approvers_have_the_team,
    readiness.models_are_set_up,
    readiness.secrets_are_set_up,
    readiness.addresses_are_set_up,
    readiness.servers_are_set_up,
    readiness.collections_are_attached,
    examples.encoder_is_set_up,
)


def check(document: Document, setup: Setup | None = None) -> list[Problem]:
    """The problems of a draft, however unfinished, errors first. With no `setup`, what is set up goes unchecked."""
    try:
        check_bounds(document)
    except TeamFileError as refused:
        return _invalid(refused, document)
    text = json.dumps(document)
    if len(text) <= LARGE and sum(len(team["nodes"]) for _, team in teams_in(document)) <= _MANY_NODES:
        return _problems(document, setup)
    problems, is_sound = _of_large_team(text, setup.plugin_tools if setup else frozenset())
    return _errors_first(
        [*problems, *(_run(SETUP_CHECKS, teamfile.parse(document), setup) if is_sound and setup else ())]
    )


@lru_cache(maxsize=8)  # a version is checked at each run's start, and a draft again inside a transaction
def _of_large_team(text: str, plugin_tools: frozenset[str]) -> tuple[list[Problem], bool]:
    """Its problems, and whether it is sound enough for further checks."""
    try:
        return apart_if(True, _without_setup, json.loads(text), plugin_tools)
    except TeamFileError as refused:
        return _invalid(refused, {}), False


def _without_setup(document: Document, plugin_tools: frozenset[str]) -> tuple[list[Problem], bool]:
    team = _sound_team(document)
    if isinstance(team, list):
        return team, False
    return [*credentials.keys_in(document), *_run(CHECKS, team, Setup(plugin_tools=plugin_tools))], True


def _problems(document: Document, setup: Setup | None) -> list[Problem]:
    team = _sound_team(document)
    if isinstance(team, list):
        return team
    return _errors_first([*credentials.keys_in(document), *_run(CHECKS + SETUP_CHECKS, team, setup)])


def _sound_team(document: Document) -> Team | list[Problem]:
    try:
        team = teamfile.parse(document)
    except TeamFileError as refused:
        return _invalid(refused, document)
    # The graph goes by paths, which mean nothing until every name is sound.
    return list(names.unsound_names(team, ())) or team


def _invalid(refused: TeamFileError, document: Document) -> list[Problem]:
    return [error("invalid", fault.message, fault.place, _key_fix(fault, document)) for fault in refused.problems]


def _run(checks: Sequence[Check], team: Team, setup: Setup | None) -> list[Problem]:
    scopes = _scopes(Graph(team), setup).values()
    return [problem for one in checks for problem in islice(chain.from_iterable(map(one, scopes)), _MOST_OF_A_CHECK)]


def _errors_first(problems: list[Problem]) -> list[Problem]:
    return sorted(problems, key=lambda problem: problem.severity != "error")


def errors(problems: list[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.severity == "error"]


def placeholders_at(document: Document, place: Place) -> list[places.Placeholder]:
    """What can be filled in at a place of a draft, such as `("nodes", "writer", "prompt")`. The key need not be there.

    Empty where nothing is filled in. Raises TeamFileError if the draft is not yet a well-formed team.
    """
    team = teamfile.parse(document)
    if any(names.unsound_names(team, ())):
        return []
    for scope in reversed(_scopes(Graph(team), None).values()):
        depth = len(scope.place)
        if tuple(place[:depth]) == scope.place and (spot := places.spot_at(scope, tuple(place[depth:]))):
            return places.available(scope, spot)
    return []


def _scopes(graph: Graph, setup: Setup | None) -> dict[str, CheckedTeam]:
    scopes: dict[str, CheckedTeam] = {}
    for path, level in graph.levels.items():
        place = tuple(step for name in path.split("/") if name for step in ("nodes", name))
        scopes[path] = CheckedTeam(graph, level, place, setup, scopes)
    return scopes


def _key_fix(fault: Fault, document: Document) -> Fix | None:
    if not fault.unknown_key:
        return None
    *way, key = fault.place
    holder: Any = document
    for step in way:
        holder = holder[step]
    if fault.meant is None or fault.meant in holder:
        return removing("Remove it", fault.place)
    moves = Operation("set", (*way, fault.meant), holder[key]), Operation("remove", fault.place)
    return Fix(f"Rename it to {fault.meant}", moves)
