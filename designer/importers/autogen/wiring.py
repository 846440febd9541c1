"""Each kind of AutoGen team, as edges. A wiring returns how many turns here one participant's turn takes."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from designer.importers.autogen import agents
from designer.importers.autogen.component import Component
from designer.importers.autogen.draft import TeamBuilder
from designer.importers.autogen.stopping import Stopping
from designer.importers.fields import Fields
from swarmstudio.engine.spec import END
from swarmstudio.engine.teamfile import refusal
from swarmstudio.text import fill

Wiring = Callable[[Component, TeamBuilder, Stopping], int]

_PERSON = "user"
_SELECTOR_PROMPT = "Pick who should speak next, from these participants:\n{roles}"
_ORCHESTRATOR_PROMPT = (
    "You lead a team. Plan the task, ask one teammate at a time for the next step, and change the plan if it stalls. "
    "When the task is done, give the user the final answer and stop."
)


def swarm(team: Component, draft: TeamBuilder, stopping: Stopping) -> int:
    draft.notes.add("A reply with no handoff ends the run here. In AutoGen the same agent would speak again.")
    return 1


def round_robin(team: Component, draft: TeamBuilder, stopping: Stopping) -> int:
    order = list(draft.names.items())
    once_round = stopping.turns is not None and stopping.turns <= len(order)
    for position, (participant, name) in enumerate(order, 1):
        if not stopping.ends_after(participant) and not (once_round and position == stopping.turns):
            draft.connect(name, order[position % len(order)][1], "flow")
    return 1


def selector(team: Component, draft: TeamBuilder, stopping: Stopping) -> int:
    speakers = list(draft.names.values())
    roles = "\n".join(f"{name}: {draft.when(name)}" for name in speakers)
    values = {"roles": roles, "participants": ", ".join(speakers), "history": "(The conversation follows.)"}
    rules = ["Name your choice by handing off to it."]
    if not team.flag("allow_repeated_speaker") and len(speakers) > 1:
        rules.append("Never pick the one who spoke last.")
        draft.notes.add("The manager is told not to pick the same speaker twice in a row, but nothing enforces it.")
    prompt = f"{fill(team.text('selector_prompt') or _SELECTOR_PROMPT, values)}\n\n{' '.join(rules)}"
    manager = _lead(
        team, draft, "manager", {"description": "Picks who speaks next.", "must_hand_off": True, "prompt": prompt}
    )
    for name in speakers:
        draft.connect(manager, name, "handoff", draft.when(name))
    for participant, name in draft.names.items():
        if not stopping.ends_after(participant):
            draft.connect(name, manager, "flow")
    return 2


def magentic_one(team: Component, draft: TeamBuilder, stopping: Stopping) -> int:
    draft.notes.add("Magentic-One's ledgers were not imported. A supervisor that delegates takes their place.")
    leader = _lead(team, draft, "orchestrator", {"description": "Plans and delegates.", "prompt": _ORCHESTRATOR_PROMPT})
    for name in draft.names.values():
        draft.connect(leader, name, "delegate", draft.when(name))
    if stopping.turns:
        stopping.limits["max_iterations"] = 2 * stopping.turns + 1  # one more, for the final answer
    return 2


def _lead(team: Component, draft: TeamBuilder, wanted: str, node: dict[str, object]) -> str:
    name = draft.entry = draft.reserve(wanted)
    draft.nodes[name] = node | agents.model_of(team, name, draft.notes)
    draft.nodes = {name: draft.nodes[name]} | draft.nodes
    agents.note_context(team, name, draft.notes)
    return name


def graph_flow(team: Component, draft: TeamBuilder, stopping: Stopping) -> int:
    graph = Fields(team.take("graph", dict), (*team.place, "graph"))
    nodes = {key: Fields(node, (*graph.place, "nodes", key)) for key, node in (graph.take("nodes", dict) or {}).items()}
    for key, node in nodes.items():
        _graph_edges(_participant(key, node, draft), node, draft)
    parents = Counter(edge["to"] for edge in draft.edges if edge.get("kind") == "flow")
    for key, node in nodes.items():
        if parents[draft.names[key]] > 1 and node.text("activation") != "any":
            draft.nodes[draft.names[key]]["join"] = True
        node.skip("name", "activation").report(key, draft.notes)
    starts = [draft.names[key] for key in nodes if not parents[draft.names[key]]]
    for first, second in pairwise(starts):
        draft.notes.add(f"A team has one entry here, so `{second}` starts after `{first}`, not beside it.")
        draft.connect(first, second, "flow")
    fallback = graph.text("default_start_node")
    draft.entry = starts[0] if starts else draft.names.get(fallback)
    return 1


def _graph_edges(source: str, node: Fields, draft: TeamBuilder) -> None:
    conditions = []
    for value, place in node.items("edges"):
        edge = Fields(value, place)
        target, text = _participant(edge.needed_text("target"), edge, draft), edge.text("condition")
        draft.connect(source, target, "flow", condition={"contains": text} if text else None)
        conditions.append(text)
    if conditions and all(conditions):
        draft.connect(source, END, "flow", condition="otherwise")
    elif len(conditions) > 1:
        draft.notes.add(
            f"`{source}` takes each edge with no text condition. One that was a Python function is not in the file."
        )


def _participant(name: str, where: Fields, draft: TeamBuilder) -> str:
    if name not in draft.names:
        raise refusal(f"The graph names `{name}`, which is not a participant.", where.place)
    return draft.names[name]


def connect_handoffs(draft: TeamBuilder, stopping: Stopping, is_swarm: bool) -> None:
    for source, target, when in draft.handoffs:
        name = draft.names.get(target)
        if name is None and (target == _PERSON or target in stopping.pauses_for):
            draft.names[target] = name = draft.reserve(target)
            draft.nodes[name] = {"kind": "human", "description": "The person.", "prompt": "{last}"}
            _ask_person(draft, source, name, when)
        elif name is None or name == source:
            draft.notes.add(f"The handoff from `{source}` to `{target}` leads to no teammate, and was left out.")
        elif draft.is_human(name) and (is_swarm or target == _PERSON or target in stopping.pauses_for):
            _ask_person(draft, source, name, when)
        elif is_swarm:
            draft.connect(source, name, "handoff", when or draft.when(name))
        else:
            draft.notes.add(f"The handoff from `{source}` to `{target}` was left out; only a Swarm follows handoffs.")


def _ask_person(draft: TeamBuilder, source: str, human: str, when: str) -> None:
    """The answer goes back to whoever asked, so each asker needs a human step of its own."""
    if any(edge["from"] == human for edge in draft.edges):
        first, human = human, draft.reserve(f"{human}_for_{source}")
        draft.nodes[human] = dict(draft.nodes[first])
    draft.connect(source, human, "handoff", when or "You need an answer from the user.")
    draft.connect(human, source, "flow")


WIRINGS: dict[str, Wiring] = {
    "Swarm": swarm,
    "RoundRobinGroupChat": round_robin,
    "SelectorGroupChat": selector,
    "MagenticOneGroupChat": magentic_one,
    "GraphFlow": graph_flow,
}
