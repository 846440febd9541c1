"""A team that someone else could have edited acts with a user's rights only once the user agrees to its tools."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from django.contrib.auth.models import User
from django.urls import reverse

from designer.models import Team, Version
from designer.toolshed.models import Consent, McpServer, OpenedTeam, addresses_of
from swarmstudio.engine.graph import Graph, level_of
from swarmstudio.engine.spec import McpTool, Tool, ToolStep
from swarmstudio.errors import Refused
from swarmstudio.json_values import json_digest


class ConsentNeeded(Refused):
    def __init__(self, message: str, url: str = "") -> None:
        super().__init__(message, 403, "consent_needed")
        self.url = url


@dataclass(frozen=True)
class ToolUse:
    """A tool as one or more nodes use it. `tool` is None for a built-in or a plugin's."""

    name: str
    tool: Tool | None
    nodes: dict[str, dict[str, Any] | None]  # by path, with a tool step's arguments

    @property
    def secrets(self) -> set[str]:
        return self.tool.secrets if self.tool else set()


def uses_in(version: Version) -> list[ToolUse]:
    graph = Graph(version.spec)
    uses: dict[tuple[str, int], ToolUse] = {}
    for path, name in graph.tool_users:
        node, tool = graph.nodes[path], graph.levels[level_of(path)].tools.get(name)
        use = uses.setdefault((name, id(tool)), ToolUse(name, tool, {}))
        use.nodes[path] = node.arguments if isinstance(node, ToolStep) else None
    return list(uses.values())


def uses_for(user: User, version: Version) -> list[ToolUse]:
    """The tools as this user agrees to them."""
    return [replace(use, tool=use.tool and as_agreed(user, version.team, use.tool)) for use in uses_in(version)]


def as_agreed(user: User, team: Team, tool: Tool) -> Tool:
    """The team's owner can change an address, so for anyone else it is part of the tool."""
    return tool.at(addresses_of(team.id)) if tool.address and user.id != team.owner_id else tool


def is_needed(user: User, version: Version, for_team: bool = False) -> bool:
    """Whether the version would use the user's secrets or reserved servers, and they have yet to agree to that.

    `for_team` asks it of the team's own secrets, and the user is then the team's owner.
    """
    uses = uses_for(user, version)
    return (
        (
            _owns_any(version.team if for_team else user, {name for use in uses for name in use.secrets})
            or bool(reserved_servers(user, uses))
        )
        and (version.author_id != user.id or _open_to_others(user, version.team))
        and not _has_agreed(user, version.team, _digest_of_uses(uses))
    )


def is_needed_to_try(user: User, team: Team, tool: Tool) -> bool:
    return (
        _owns_any(user, tool.secrets)
        and _open_to_others(user, team)
        and not _has_agreed(user, team, json_digest(tool.model_dump()))
    )


def reserved_servers(user: User, uses: Iterable[ToolUse]) -> list[str]:
    """The MCP servers among these that the user may use, and that whoever wrote the team perhaps may not."""
    names = {use.tool.server for use in uses if isinstance(use.tool, McpTool)}
    if not names:
        return []
    servers = McpServer.objects.for_user(user).filter(name__in=names, for_everyone=False)
    return list(servers.values_list("name", flat=True))


def page_url(version: Version) -> str:
    return reverse("toolshed:consent", args=[version.id])


def agree(user: User, version: Version) -> None:
    """Holds for every version of the team with the same tools in the same hands, so a new prompt asks nothing."""
    uses = uses_for(user, version)
    Consent.objects.get_or_create(user=user, team=version.team, digest=_digest_of_uses(uses))
    for use in uses:
        if use.tool and use.secrets:
            agree_to_try(user, version.team, use.tool)


def agree_to_try(user: User, team: Team, tool: Tool) -> None:
    Consent.objects.get_or_create(user=user, team=team, digest=json_digest(tool.model_dump()))


def withdraw(user: User, team: Team) -> None:
    user.consents.filter(team=team).delete()


def note_editor(team: Team) -> None:
    OpenedTeam.objects.get_or_create(team=team)


def note_import(team: Team) -> None:
    """Anyone may have written the file."""
    OpenedTeam.objects.create(team=team)


def note_copy(user: User, source: Team, into: Team) -> None:
    """A copy of what others could have written is no safer than the original."""
    if _open_to_others(user, source):
        OpenedTeam.objects.get_or_create(team=into)


def _owns_any(holder: User | Team, names: set[str]) -> bool:
    return bool(names) and holder.secrets.filter(name__in=names).exists()


def _open_to_others(user: User, team: Team) -> bool:
    return team.owner_id != user.id or OpenedTeam.objects.filter(team=team).exists()


def _has_agreed(user: User, team: Team, digest: str) -> bool:
    return user.consents.filter(team=team, digest=digest).exists()


def _digest_of_uses(uses: list[ToolUse]) -> str:
    return json_digest(sorted(json_digest([use.name, use.tool and use.tool.model_dump(), use.nodes]) for use in uses))
