"""Whether an agent's reply ends its turn, once its tools have run, or earns a reminder."""

import re

from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.planner import limits, narration
from swarmstudio.engine.replies import conversion
from swarmstudio.engine.spec import Agent
from swarmstudio.engine.state.records import State, Step, Turn
from swarmstudio.engine.values import conditions
from swarmstudio.engine.values.filling import Values
from swarmstudio.text import storable


def judge(graph: Graph, state: State, turn: Turn, agent: Agent) -> ev.Event | None:
    """None: the model has results to read, and is called again."""
    reply = turn.steps[-1].reply
    if any(call.kind == "delegate" for call in reply.calls):
        return ev.TurnEnded(turn=turn.number, outcome="delegated")
    if reply.calls and not turn.handoff:
        return _repeated(turn, agent)
    if ended := stop(graph, turn, reply.text):
        if agent.output_schema is not None and ended.text and not turn.handoff:
            return _json_reply(turn, agent, ended.text, ended)
        return ended
    if turn.handoff:
        return _early_handoff(graph, state, turn, agent) or ev.TurnEnded(turn=turn.number, outcome="handoff")
    if not reply.text.strip():
        return _empty(turn)
    if agent.must_hand_off:
        message = f"{turn.node} only routes, but replied without handing off."
        phrase = graph.level(turn.node).team.stop_phrase.strip()
        way_out = f", or say {phrase} if nothing is left to do" if phrase and phrase in agent.told else ""
        reminder = f"You do not answer yourself. Hand off to a teammate now{way_out}."
        return _notice(turn, "must_hand_off", message, reminder)
    ended = ev.TurnEnded(turn=turn.number, outcome="reply")
    if agent.output_schema is not None:
        return _json_reply(turn, agent, reply.text, ended)
    return _narrated(graph, state, turn, reply.text) or ended


def stop(graph: Graph, turn: Turn, reply: str) -> ev.TurnEnded | None:
    """Ends the team if the reply ends with its stop phrase, with whatever emphasis or full stop around it."""
    phrase = graph.level(turn.node).team.stop_phrase.strip()
    start = reply.rfind(phrase) if phrase else -1
    if start < 0 or (closing := reply[start + len(phrase) :]).strip(" \t\r\n.!。！*_`\"'”"):
        return None
    if re.fullmatch(r"[A-Za-z0-9]{2}", reply[max(0, start - 1) : start + 1]) and start:
        return None  # the end of a longer word
    opening = "".join(set(closing.replace("”", "“")) & set("*_`\"'“"))
    text = reply[:start].rstrip(opening).rstrip()
    earlier = next((step.reply.text for step in reversed(turn.steps[:-1]) if step.reply.text.strip()), "")
    return ev.TurnEnded(turn=turn.number, outcome="reply", text=text or earlier, stop_phrase=True)


def _repeated(turn: Turn, agent: Agent) -> ev.Notice | None:
    """A small model copies its calls until the turn runs out. A new call or a changed result in between is progress."""
    if len(turn.steps) < 2:
        return None
    *earlier, before, last = map(_results, turn.steps)
    if not last or not (last == before or (before and last in earlier and before in earlier)):
        return None
    names = ", ".join(dict.fromkeys(name for name, _, _ in last))
    message = f"{turn.node} called {names} again with the same arguments and got the same result"
    instead = "hand off" if agent.must_hand_off else "give your answer"
    if (reminded := turn.steps[-2].reminder) and reminded.kind in ("repeated_call", "tools_withheld"):
        reminder = f"You have no more tools. Use what you have and what you know, and {instead} now."
        return _notice(turn, "tools_withheld", f"{message}, so it was asked to go on without tools.", reminder)
    reminder = f"That is the same call with the same result. Do something else, or {instead} now."
    return _notice(turn, "repeated_call", f"{message}, and was told so.", reminder)


def _results(step: Step) -> list[tuple[str, ev.Json, str | None]]:
    answered = (task for task in step.calls if task.call.kind in ("tool", "rejected"))
    return [(task.call.name, task.call.arguments, task.result) for task in answered]


def _early_handoff(graph: Graph, state: State, turn: Turn, agent: Agent) -> ev.Notice | None:
    """Many models do not write and call in one reply. Without a flow edge, the handoff is the only way to go on."""
    if turn.text or agent.must_hand_off or graph.level(turn.node).team.output != "document":
        return None
    if turn.is_routed_by_examples or all(edge.condition == "failed" for edge in graph.edges(turn.node, "flow")):
        return None
    if any(other.node == turn.node and other.text for other in map(state.turn, state.scopes[turn.scope].turns)):
        return None
    message = f"{turn.node} handed off before it had written its section, so it was asked to write that instead."
    return _notice(turn, "early_handoff", message, "Write your section of the document.")


def _empty(turn: Turn) -> ev.Event:
    recent = turn.steps[turn.excused_calls :]
    before = recent[-2].reminder if len(recent) > 1 else None
    if before is None or before.kind != "empty_reply":
        message = f"{turn.node} replied with nothing, and was asked again."
        return _notice(turn, "empty_reply", message, "Your reply was empty. Give your answer, or take an action.")
    advice = "raise its max_tokens" if turn.steps[-1].reply.cut_off else "check its prompt, or try another model"
    return limits.fail_turn(turn, "model_error", f"{turn.node} replied with nothing twice; {advice}.")


def _json_reply(turn: Turn, agent: Agent, reply: str, ended: ev.TurnEnded) -> ev.Event:
    text, read = conversion.read(agent.output_schema or {}, reply)
    if (problem := read.problem) is None:
        repair = repair_notice(turn, f"The reply of {turn.node} was made to fit its output_schema", read.repair)
        return repair or (ended if text == reply else ended.model_copy(update={"text": text}))
    message = f"The reply of {turn.node} does not meet its output_schema: {problem}."
    reminder = f"That does not meet the schema: {problem}. Reply with the JSON alone."
    if turn.steps[-1].reply.cut_off:
        message += " It was cut off by max_tokens."
        reminder = "That was too long, and was cut off. Reply with much shorter JSON, and with that alone."
    return _notice(turn, "output_schema", message, reminder)


def repair_notice(turn: Turn, what: str, how: str) -> ev.Notice | None:
    """The event for a repair that the plan makes, unless there was none or the log has it already."""
    message = storable(f"{what}: {how}.")
    is_new = how and all(notice.message != message for notice in turn.notices)
    return _notice(turn, "repair", message) if is_new else None


def _narrated(graph: Graph, state: State, turn: Turn, reply: str) -> ev.Notice | None:
    edges = conditions.open_edges(Values.at(graph, state, turn))
    # Saying that the work goes to the next step of a flow is simply true.
    flows = {edge.to for edge in graph.edges(turn.node, "flow")}
    teammate = narration.announced(reply, [edge.to for edge in edges if edge.to not in flows])
    seen = {notice.kind for notice in turn.notices}
    if teammate is None or "narrated_again" in seen:
        return None
    if "narrated_handoff" in seen:
        message = f"{turn.node} again only said that it would pass the work to {teammate}, so its turn ended there."
        return _notice(turn, "narrated_again", message)
    message = f"{turn.node} said that it would pass the work to {teammate} but made no call, and was reminded."
    reminder = f"Saying so does not pass the work to {teammate}. Make the call now, or give your final answer."
    return _notice(turn, "narrated_handoff", message, reminder)


def _notice(turn: Turn, kind: ev.NoticeKind, message: str, reminder: str = "") -> ev.Notice:
    return ev.Notice(turn=turn.number, kind=kind, message=message, reminder=reminder)
