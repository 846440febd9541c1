"""Whether the people that a tool or a human step names would be asked."""

from collections.abc import Iterator

from swarmstudio.engine.lint.problems import Problem, removing, setting, warning
from swarmstudio.engine.lint.scope import CheckedTeam
from swarmstudio.engine.spec import HumanStep
from swarmstudio.engine.teamfile import closest


def approvers_are_asked(scope: CheckedTeam) -> Iterator[Problem]:
    for name, tool in scope.team.tools.items():
        if tool.approvers and not tool.approval:
            fix = setting("Ask them first", scope.at("tools", name, "approval"), True)
            message = f"`{name}` names approvers, but runs without asking them, because `approval` is off."
            yield warning("approvers_not_asked", message, scope.at("tools", name, "approvers"), fix)


def approvers_have_the_team(scope: CheckedTeam) -> Iterator[Problem]:
    if scope.setup is None or (members := scope.setup.members) is None:
        return
    named = {("tools", name): tool.approvers for name, tool in scope.team.tools.items()}
    named |= {("nodes", name): node.approvers for name, node in scope.team.nodes.items() if isinstance(node, HumanStep)}
    known = {member.casefold() for member in members}
    for holder, usernames in named.items():
        for index, username in enumerate(usernames):
            if username.strip().casefold() not in known:
                place, meant = scope.at(*holder, "approvers", index), closest(username, members)
                fix = setting(f"Use {meant}", place, meant) if meant else removing("Remove this approver", place)
                message = f"`{username}` cannot approve, because this team is not shared with anyone of that name."
                yield warning("unknown_approver", message, place, fix)
