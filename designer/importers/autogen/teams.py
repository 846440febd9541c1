"""An AutoGen team and its participants, which may be teams themselves."""

from designer.importers import model_choice
from designer.importers.autogen import agents, wiring
from designer.importers.autogen.component import Component
from designer.importers.autogen.draft import Part, TeamBuilder
from designer.importers.autogen.stopping import Stopping, stopping_of
from designer.importers.autogen.tools import tool_of
from designer.importers.fields import Fields, without_blanks
from designer.importers.notes import Notes
from swarmstudio.engine.spec import MAX_NODES
from swarmstudio.engine.teamfile import refusal

_STOCK_DESCRIPTION = "A team of agents."


def team_of(team: Component, title: str, notes: Notes) -> Part:
    """A team's own keys, but for its name. One agent is a team of one."""
    draft = TeamBuilder(notes)
    if team.is_team:
        keys = _wire_team(team, title, draft)
    elif team.type in ("agent", ""):
        _add_participants([team], draft)
        wiring.connect_handoffs(draft, Stopping(), is_swarm=True)
        keys = {}
    else:
        raise refusal(f"This is an AutoGen {team.type}. Import the team or agent that uses it.")
    head = {"description": keys.pop("description", ""), **model_choice.lift_shared_model(draft.nodes)}
    body = {"nodes": draft.nodes, "edges": draft.edges, "tools": draft.tools}
    return without_blanks(head | {"entry": draft.entry} | keys | body)


def _wire_team(team: Component, title: str, draft: TeamBuilder) -> Part:
    notes = draft.notes
    participants = team.children("participants")
    if not 1 <= len(participants) <= MAX_NODES:
        raise team.fault("participants", f"A team has 1 to {MAX_NODES} participants.")
    _add_participants(participants, draft)
    stopping = stopping_of(team, notes)
    if team.kind not in wiring.WIRINGS:
        notes.add(f"`{team.kind}` is a kind of team that is not known here. Its participants take turns in order.")
    wire = wiring.WIRINGS.get(team.kind, wiring.round_robin)
    # An agent that is another's tool takes a turn here, and so does its caller afterwards.
    turn_cost = 2 * any(edge.get("kind") == "delegate" for edge in draft.edges) + wire(team, draft, stopping)
    wiring.connect_handoffs(draft, stopping, is_swarm=wire is wiring.swarm)
    if wire not in (wiring.round_robin, wiring.selector) and stopping.after:
        notes.add(f"Stopping after a message from `{'`, `'.join(stopping.after)}` was left out.")
    description = team.text("description")
    team.skip("name", "emit_team_events", "model_client_streaming").report(title, notes)
    return {
        "description": team.about or ("" if description == _STOCK_DESCRIPTION else description),
        "stop_phrase": stopping.phrase,
        "limits": _limits(stopping, turn_cost, draft),
    }


def _limits(stopping: Stopping, turn_cost: int, draft: TeamBuilder) -> Part:
    if stopping.turns is None:
        draft.notes.add("AutoGen set no limit on messages, so the default limits on turns and handoffs apply.")
        return stopping.limits
    limits = {"max_iterations": stopping.turns * turn_cost, "max_handoffs": stopping.turns} | stopping.limits
    whose = ", since picking a speaker and delegating are turns too" if turn_cost > 1 else ""
    draft.notes.add(
        f"AutoGen's limit leaves the participants {stopping.turns} turns, which is `max_iterations: "
        f"{limits['max_iterations']}` here{whose}. A run that is cut off by it counts as failed, and keeps its output."
    )
    return limits


def _add_participants(participants: list[Component], draft: TeamBuilder) -> None:
    for participant in participants:
        wanted = (
            participant.needed_text("name") if not participant.is_team else participant.text("name") or participant.kind
        )
        if wanted in draft.names:
            raise participant.fault("name", f"Two participants are called `{wanted}`.")
        draft.names[wanted] = draft.reserve(wanted)
    for participant, name in zip(participants, draft.names.values(), strict=True):
        draft.nodes[name] = _node(participant, name, draft)


def _node(component: Component, name: str, draft: TeamBuilder) -> Part:
    if component.is_team:
        return {"kind": "team"} | team_of(component, name, draft.notes)
    match component.kind:
        case "UserProxyAgent":
            return agents.human_of(component, name, draft.notes)
        case "SocietyOfMindAgent":
            return _wrapped_team(component, name, draft)
        case "MessageFilterAgent":
            return _filtered(component, name, draft)
    return agents.agent_of(component, name, _tools(component, name, draft), draft)


def _wrapped_team(wrapper: Component, name: str, draft: TeamBuilder) -> Part:
    node = {"kind": "team"} | team_of(wrapper.needed_child("team"), name, draft.notes)
    node |= without_blanks({"description": wrapper.text("description")})
    wrapper.report(name, draft.notes)
    return node


def _filtered(wrapper: Component, name: str, draft: TeamBuilder) -> Part:
    inner = wrapper.needed_child("wrapped_agent")
    node = _node(inner.skip("name"), name, draft)
    rules = Fields(wrapper.take("filter", dict) or {}, (*wrapper.place, "filter")).items("per_source")
    sources = [Fields(rule, place).text("source") for rule, place in rules]
    draft.notes.add(f"The message filter of `{name}` became `sees`, which shows all replies of a node or none.")
    return node if "kind" in node else node | {"sees": [draft.names[one] for one in sources if one in draft.names]}


def _tools(agent: Component, name: str, draft: TeamBuilder) -> list[str]:
    tools = agent.children("tools")
    for workbench in agent.children("workbench"):
        if "tools" in workbench.unread:
            tools += workbench.children("tools")
            workbench.report(name, draft.notes)
        else:
            tools.append(workbench)
    names = []
    for tool in tools:
        if tool.kind in ("AgentTool", "TeamTool"):
            _delegate(tool, name, draft)
        elif found := tool_of(tool, name, draft):
            names.append(found)
    return names


def _delegate(tool: Component, caller: str, draft: TeamBuilder) -> None:
    worker = tool.needed_child("agent" if tool.kind == "AgentTool" else "team")
    name = draft.reserve(tool.text("name") or worker.needed_text("name"))
    draft.nodes[name] = _node(worker, name, draft)
    draft.connect(caller, name, "delegate", tool.text("description") or draft.when(name))
