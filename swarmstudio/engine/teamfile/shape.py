"""Which part of the spec each place of a document is."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, get_args

from swarmstudio.engine import spec
from swarmstudio.engine.teamfile.faults import Place

NODE_KINDS: dict[str, type[spec.Part]] = {
    "agent": spec.Agent,
    "team": spec.NestedTeam,
    "tool": spec.ToolStep,
    "human": spec.HumanStep,
    "reply": spec.ReplyStep,
}
TOOL_KINDS: dict[str, type[spec.ToolBase]] = {
    part.model_fields["kind"].default: part for part in get_args(get_args(spec.Tool)[0])
}
KINDS: dict[str, Mapping[str, type[spec.Part]]] = {"nodes": NODE_KINDS, "tools": TOOL_KINDS}
SINGLE_PARTS: dict[str, type[spec.Part]] = {
    "settings": spec.Settings,
    "limits": spec.Limits,
    "output": spec.NodeOutput,
    "if": spec.Condition,
    "pass_if": spec.Condition,
}
GUARD_LISTS = ("input_guards", "output_guards")


@cache
def keys_of(part: type[spec.Part]) -> dict[str, Any]:
    """The keys that a part takes in a file, each with its type."""
    return {field.alias or name: field.annotation for name, field in part.model_fields.items()}


def part_of(group: str, member: Any) -> type[spec.Part] | None:
    """The part that a member of `nodes` or `tools` is, going by its `kind`."""
    if not isinstance(member, dict):
        return None
    return KINDS[group].get(str(member.get("kind") or ("agent" if group == "nodes" else "")))


def teams_in(team: dict[str, Any], place: Place = ()) -> Iterator[tuple[Place, dict[str, Any]]]:
    """A team and those nested in it, as far as they have the shape of one."""
    if isinstance(nodes := team.get("nodes"), dict):
        yield place, team
        for name, node in nodes.items():
            if part_of("nodes", node) is spec.NestedTeam:
                yield from teams_in(node, (*place, "nodes", name))
