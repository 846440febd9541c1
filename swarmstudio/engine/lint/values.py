"""Placeholders can be filled, and guards can judge."""

from collections.abc import Iterator

from swarmstudio.engine.lint import places
from swarmstudio.engine.lint.places import Spot
from swarmstudio.engine.lint.problems import Problem, error, removing, setting, warning
from swarmstudio.engine.lint.scope import CheckedTeam
from swarmstudio.engine.spec import Agent, ToolStep
from swarmstudio.engine.teamfile import Place, closest
from swarmstudio.engine.values.references import RUN_FACTS, Reference, resolve
from swarmstudio.text import lone_placeholder, placeholders_in, shorten

_MOST_OF_A_TEXT = 50
_UNKNOWN = {
    "input": "the team has no such input",
    "state": "nothing in `state` or a `save_as` has that name",
    "node": "the team has no such node",
    "run": f"the facts of a run are {', '.join(RUN_FACTS)}",
    "secret": "secrets go only into an HTTP tool's url, headers and body",
    "item": "no edge with `each` leads here",
}


def placeholders_can_be_filled(scope: CheckedTeam) -> Iterator[Problem]:
    for place, text, spot in places.templates(scope):
        site = places.site(scope, spot)
        for name in placeholders_in(text)[:_MOST_OF_A_TEXT]:
            reference = resolve(scope.graph, site, name)
            if reference is None or (reference.source == "item" and not site.has_item):
                yield from _unknown(scope, place, text, spot, name)
            elif why := _never_there(scope, spot, reference):
                yield warning("never_filled", f"`{{{name}}}` never has a value here: {why}.", place)


def _unknown(scope: CheckedTeam, place: Place, text: str, spot: Spot, name: str) -> Iterator[Problem]:
    source, dot, _ = name.partition(".")
    is_whole_value = spot.use == "value" and lone_placeholder(text) is not None
    if source in _UNKNOWN and (dot or source == "item"):
        why = _UNKNOWN[source]
    elif name == "last" and spot.use == "prompt":
        why = "an agent is shown the previous reply anyway, and `{node.NAME}` puts one into its prompt"
    elif is_whole_value:
        why = "the team has no such name"
    else:
        return
    message, fix = f"`{{{shorten(name, 80)}}}` cannot be filled in: {why}.", None
    if meant := closest(name, [found.name for found in places.available(scope, spot)]):
        message += f" Did you mean `{{{meant}}}`?"
        fix = setting(f"Use {{{meant}}}", place, text.replace(f"{{{name}}}", f"{{{meant}}}"))
    # A tool would be sent the braces in place of a trusted value, and an edge would test them.
    is_fatal = spot.use == "value" and place[len(scope.place) + 2] not in ("text", "reply")
    yield (error if is_fatal else warning)("unknown_placeholder", message, place, fix)


def _never_there(scope: CheckedTeam, spot: Spot, reference: Reference) -> str:
    if reference.source != "node":
        return ""
    if not places.has_replied(scope, spot, reference.key):
        return f"`{reference.key}` never replies on the way"
    fields, field = places.fields_of(scope.graph.nodes[reference.key]), reference.field
    head = field.partition(".")[0]
    if field and fields and not head.isdecimal() and not {field, head} & fields.keys():
        return f"the `output_schema` of `{reference.key}` has no field `{field}`"
    return ""


def guards_can_judge(scope: CheckedTeam) -> Iterator[Problem]:
    for place, guard in scope.guards():
        node, here = scope.team.nodes.get(guard.node), (*place, "node")
        if node is None:
            continue
        if not isinstance(node, Agent | ToolStep):
            yield error("bad_guard", f"A guard is an agent or a tool step, and `{guard.node}` is neither.", here)
        elif isinstance(node, Agent) and node.must_hand_off:
            fix = removing("Let it answer", scope.at("nodes", guard.node, "must_hand_off"))
            yield error("bad_guard", f"A guard must answer, but `{guard.node}` only routes.", here, fix)
        elif guard.node == scope.team.entry_name:
            yield warning(
                "bad_guard", f"`{guard.node}` is a guard and also the entry, so its verdict is the reply.", here
            )
