"""What a team needs from the studio. One that is not set up is a warning, since the file may be meant for another."""

from collections.abc import Iterator

from swarmstudio.engine.lint.problems import Problem, error, removing, setting, warning
from swarmstudio.engine.lint.scope import CheckedTeam
from swarmstudio.engine.spec import DRY_RUN, DocumentsTool, McpTool
from swarmstudio.engine.teamfile import closest

_NOT_YOURS = "you have not set up. Add it on the Secrets page"


def models_are_set_up(scope: CheckedTeam) -> Iterator[Problem]:
    chosen = {scope.at("model"): scope.team.model}
    chosen |= {scope.at("nodes", name, "model"): agent.model for name, agent in scope.agents.items()}
    lists = {scope.at("fallback_models"): scope.team.fallback_models}
    lists |= {scope.at("nodes", name, "fallback_models"): agent.fallback_models for name, agent in scope.agents.items()}
    fallbacks = {(*place, index): model for place, models in lists.items() for index, model in enumerate(models or ())}
    named = {place: model for place, model in chosen.items() if model and model != DRY_RUN}
    for place, model in (named | fallbacks).items():
        connection, _, name = model.partition("/")
        fix = removing("Remove this fallback" if place in fallbacks else "Use the default model", place)
        if not connection.strip() or not name.strip():
            yield error("bad_model", f"Write `{model}` as connection/model, such as `ollama/llama3.2`.", place, fix)
        elif scope.setup and connection not in scope.setup.connections:
            if meant := closest(connection, scope.setup.connections):
                fix = setting(f"Use {meant}/{name}", place, f"{meant}/{name}")
            message = f"There is no connection called `{connection}` here. An admin can add it on the Models page."
            yield warning("missing_connection", message, place, fix)


def secrets_are_set_up(scope: CheckedTeam) -> Iterator[Problem]:
    for name, tool in scope.team.tools.items():
        if scope.setup:
            for secret in sorted(tool.secrets - scope.setup.secrets):
                lack = "the team does not have. Its owner adds it under Use it" if scope.setup.for_team else _NOT_YOURS
                message = f"`{name}` uses the secret `{secret}`, which {lack}."
                yield warning("missing_secret", message, scope.at("tools", name))


def addresses_are_set_up(scope: CheckedTeam) -> Iterator[Problem]:
    held = scope.setup.addresses if scope.setup else None
    for name, tool in scope.team.tools.items():
        if tool.address and held is not None and tool.address not in held:
            message = (
                f"`{name}` calls the address `{tool.address}`, which the team's owner has yet to set under Use it."
            )
            yield warning("missing_address", message, scope.at("tools", name, "url"))


def servers_are_set_up(scope: CheckedTeam) -> Iterator[Problem]:
    for name, tool in scope.team.tools.items():
        if not isinstance(tool, McpTool):
            continue
        place = scope.at("tools", name, "server")
        if not tool.server.strip():
            yield error("no_server", f"Choose the MCP server of `{name}`.", place)
        elif scope.setup and tool.server not in scope.setup.servers:
            message = f"No MCP server called `{tool.server}` is set up for you. An admin can add it."
            yield warning("missing_server", message, place)


def collections_are_attached(scope: CheckedTeam) -> Iterator[Problem]:
    attached = scope.setup.collections if scope.setup else None
    for name, tool in scope.team.tools.items():
        if not isinstance(tool, DocumentsTool):
            continue
        place, wanted = scope.at("tools", name, "collection"), tool.collection.strip()
        if not wanted:
            yield error("no_collection", f"Choose the collection that `{name}` searches.", place)
        elif attached is not None and wanted not in attached:
            meant = closest(wanted, attached)
            message = f"No collection called `{wanted}` is attached to this team. Whoever owns it can attach it."
            yield warning(
                "missing_collection", message, place, setting(f"Use {meant}", place, meant) if meant else None
            )
