"""The plan for one turn: call the model, run a tool, ask a person, or end."""

from dataclasses import dataclass

from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.planner import examples, limits, tool_calls, verdicts
from swarmstudio.engine.planner.tool_calls import RunTool
from swarmstudio.engine.spec import MAX_RESULT_BYTES, Agent, HumanStep, ReplyStep, ToolStep
from swarmstudio.engine.state.records import Arrival, CallState, State, Turn
from swarmstudio.engine.values import conditions
from swarmstudio.engine.values.filling import Values
from swarmstudio.text import shorten

OWN_CALL = "step"


@dataclass(frozen=True)
class CallModel:
    turn: Turn


@dataclass(frozen=True)
class MatchExamples:
    turn: Turn
    agent: Agent


Work = CallModel | MatchExamples | RunTool
Next = ev.Event | Work | None  # None: it waits for a person


def advance(graph: Graph, state: State, turn: Turn) -> Next:
    match node := graph.nodes[turn.node]:
        case Agent():
            step = _agent(graph, state, turn, node)
        case ToolStep():
            step = _tool_step(graph, state, turn, node)
        case HumanStep():
            step = _human_step(graph, state, turn, node)
        case ReplyStep():
            text = Values.at(graph, state, turn).text(node.text, "value", MAX_RESULT_BYTES)
            step = verdicts.stop(graph, turn, text) or ev.TurnEnded(turn=turn.number, outcome="reply", text=text)
        case _:
            raise ValueError(f"{turn.node} is a team, which takes no turn.")
    if node.save_as and isinstance(step, ev.TurnEnded) and (step.outcome == "reply" or (turn.handoff and turn.text)):
        step.save_as = node.save_as
    return step


def _agent(graph: Graph, state: State, turn: Turn, agent: Agent) -> Next:
    if turn.failures and (failure := turn.failures[-1]).reason:
        return limits.fail_turn(turn, failure.reason, failure.error)
    if turn.steps and not turn.steps[-1].reminder:
        if waiting := [task for task in turn.calls if task.call.kind == "tool" and task.result is None]:
            return tool_calls.several(graph, state, turn, waiting)
        verdict = verdicts.judge(graph, state, turn, agent)
        if isinstance(verdict, ev.TurnEnded) and verdict.outcome == "handoff" and graph.has_gates(turn.node):
            return _through_gate(graph, state, turn, verdict)
        if verdict:
            return verdict
    if agent.must_hand_off and not agent.tools and not conditions.open_edges(Values.at(graph, state, turn)):
        message = f"{turn.node} only routes, but none of its edges is open; add one with “if: otherwise”."
        return limits.fail_turn(turn, "stalled", message)
    if examples.are_due(graph, state, turn):
        return MatchExamples(turn, agent)
    return limits.before_call(graph, state, turn) or CallModel(turn)


def _through_gate(graph: Graph, state: State, turn: Turn, ended: ev.TurnEnded) -> Next:
    """A handoff happens only if its edge is still open, after the tools beside it, and the edge's own tool succeeds."""
    task = next(task for task in turn.calls if task.call.kind == "handoff")
    if task.finished:
        return ended
    target = task.call.target
    edges = [
        edge
        for edge in conditions.open_edges(Values.at(graph, state, turn))
        if edge.kind == "handoff" and graph.target(turn.node, edge) == target
    ]
    if not edges and not (task.asked and task.answer is None):
        return tool_calls.refused(turn, task, task.call.name, f"The handoff to {target} is not open any more.")
    if (name := next((edge.run for edge in edges if edge.run), None)) is None:
        return ended if edges else None
    # The tool must not act for a handoff that a limit will stop.
    halted = limits.before_turn(graph, state, Arrival(0, turn.scope, target, "handoff"), target)
    return halted or tool_calls.one(graph, state, turn, task, name)


def _tool_step(graph: Graph, state: State, turn: Turn, step: ToolStep) -> Next:
    task = turn.own_call
    if task is None:
        filled = Values.at(graph, state, turn).value(step.arguments, "step")
        # An argument whose value is not there yet is left out.
        arguments = {name: value for name, value in filled.items() if value is not None or step.arguments[name] is None}
        task = CallState(ev.Call(id=OWN_CALL, name=step.tool, arguments=arguments, kind="tool"))
    if task.finished is None:
        return tool_calls.one(graph, state, turn, task, step.tool)
    if task.finished.error:
        message = f"The tool step {turn.node} failed; fix its tool or arguments: {shorten(task.finished.result, 300)}"
        return limits.fail_turn(turn, "tool_error", message)
    return ev.TurnEnded(turn=turn.number, outcome="reply")


def _human_step(graph: Graph, state: State, turn: Turn, step: HumanStep) -> Next:
    if turn.own_call is None:
        prompt = Values.at(graph, state, turn).text(step.prompt, "step") or "What is your answer?"
        about = {"prompt": prompt, "choices": step.choices, "approvers": step.approvers}
        return tool_calls.ask(state, turn, kind="human", call=OWN_CALL, **about)
    if turn.own_call.answer is None:
        return None
    return verdicts.stop(graph, turn, turn.text) or ev.TurnEnded(turn=turn.number, outcome="reply")
