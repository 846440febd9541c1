"""Where control can get to, and whether it can get out again."""

from collections.abc import Iterator

from swarmstudio.engine.lint.problems import Fix, Problem, appending, removing, setting, warning
from swarmstudio.engine.lint.scope import CheckedTeam, listed
from swarmstudio.engine.spec import END


def every_node_is_reached(scope: CheckedTeam) -> Iterator[Problem]:
    entry = scope.team.entry_name
    if entry not in scope.team.nodes:
        return
    reached = scope.reach([entry]) | scope.team.guard_names
    unreached = [name for name in scope.team.nodes if name not in reached]
    if unreached and not scope.targets(entry):
        message = f"The entry `{entry}` cannot route to anyone, so {listed(unreached)} can never be reached."
        yield warning("entry_cannot_route", message, scope.at("nodes", entry), _entry_fix(scope, unreached))
        return
    for name in unreached:
        message = f"`{name}` is unreachable: no path leads to it from the entry `{entry}`."
        yield warning("unreachable", message, scope.at("nodes", name), _connect(scope, [name]))


def _entry_fix(scope: CheckedTeam, unreached: list[str]) -> Fix | None:
    pointed_at = {edge.to for edge in scope.team.edges}
    roots = [name for name in unreached if name not in pointed_at]
    if len(roots) == 1 and scope.reach(roots) >= scope.team.nodes.keys():
        return setting(f"Make {roots[0]} the entry", scope.at("entry"), roots[0])
    behind_roots = scope.reach(roots)
    return _connect(scope, [name for name in unreached if name in roots or name not in behind_roots])


def _connect(scope: CheckedTeam, names: list[str]) -> Fix | None:
    entry = scope.team.entry_name
    kinds = {edge.kind for edge in scope.drawn(entry)}
    if entry not in scope.agents or "flow" in kinds:
        return None
    extra = {"kind": "delegate"} if kinds == {"delegate"} else {}
    edges = (scope.new_handoff(entry, name) | extra for name in names)
    return appending(f"Connect {'it' if len(names) == 1 else 'them'} to {entry}", scope.at("edges"), *edges)


def loops_have_a_way_out(scope: CheckedTeam) -> Iterator[Problem]:
    if scope.team.stop_phrase.strip():
        return
    stuck = scope.team.nodes.keys() - _able_to_finish(scope)
    onward = {name: scope.reach(scope.targets(name, "handoff", "flow"), "handoff", "flow") for name in stuck}
    for name in scope.team.nodes:
        if name in stuck and name in onward[name]:
            loop = [other for other in scope.team.nodes if other in stuck & onward[name] and name in onward[other]]
            stuck -= set(loop)
            advice = "Give one of its edges an `if` and add one to `END`, or set a `stop_phrase`."
            message = f"The loop through {listed(loop)} has no way out, so only a limit can end it. {advice}"
            yield warning("endless_loop", message, scope.at("nodes", name))


def _able_to_finish(scope: CheckedTeam) -> set[str]:
    # An edge that leads nowhere is another check's business.
    finishing = {END} | {edge.to for edge in scope.team.edges if edge.to not in scope.team.nodes}
    while more := {name for name in scope.team.nodes.keys() - finishing if _can_finish(scope, name, finishing)}:
        finishing |= more
    return finishing


def _can_finish(scope: CheckedTeam, name: str, finishing: set[str]) -> bool:
    handoffs = scope.targets(name, "handoff")
    if handoffs & finishing:
        return True
    if handoffs and name in scope.agents and scope.agents[name].must_hand_off:
        return False
    # A delegate's flow edge back to its caller is only the way its answer returns.
    flows = [edge for edge in scope.drawn(name, "flow") if name not in scope.targets(edge.to, "delegate")]
    flows = [edge for edge in flows if edge.condition != "failed"]
    always = {edge.to for edge in flows if edge.condition is None}
    sometimes = {edge.to for edge in flows if edge.condition is not None}
    may_skip_them = bool(always) and all(edge.condition != "otherwise" for edge in flows)
    return always <= finishing and (not sometimes or may_skip_them or bool(sometimes & finishing))


def branches_meet_at_a_join(scope: CheckedTeam) -> Iterator[Problem]:
    always = {name: scope.always_next(name) for name in scope.team.nodes}
    meetings = {node: fork for fork in always if len(always[fork]) > 1 for node in _meetings(scope, fork, always)}
    for name, fork in meetings.items():
        place = scope.at("nodes", name, "join")
        message = f"Branches from `{fork}` meet at `{name}`, which is no join and so runs once for each of them."
        yield warning("missing_join", message, place, setting("Make it a join", place, True))


def _meetings(scope: CheckedTeam, fork: str, always: dict[str, list[str]]) -> Iterator[str]:
    first_branch = {fork: fork}
    frontier = [(name, name) for name in always[fork]]
    while frontier:
        name, branch = frontier.pop()
        if scope.team.nodes[name].join or name == fork:
            continue
        if name not in first_branch:
            first_branch[name] = branch
            frontier += [(after, branch) for after in always[name]]
        elif first_branch[name] != branch:
            yield name


def seen_nodes_come_first(scope: CheckedTeam) -> Iterator[Problem]:
    seen_ever = {seen for agent in scope.agents.values() for seen in agent.sees or () if seen in scope.team.nodes}
    # A delegate can be seen by whatever comes after its caller's turn, which its own edges do not show.
    delegated = {edge.to for edge in scope.team.edges if edge.kind == "delegate"}
    onward = {name: scope.reach([name]) for name in seen_ever - delegated}
    for name, agent in scope.agents.items():
        for index, seen in enumerate(agent.sees or ()):
            if seen in onward and name not in onward[seen] and not scope.may_follow(seen, name):
                place = scope.at("nodes", name, "sees", index)
                message = f"`{name}` cannot see `{seen}`, because no path leads from there to it."
                yield warning("never_seen", message, place, removing("Remove it", place))
