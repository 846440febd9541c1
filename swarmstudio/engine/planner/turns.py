"""The plan for one turn: call the model, run a tool, ask a person, or end."""

from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.planner import limits, verdicts
from swarmstudio.engine.spec import ENGINE_TOOLS, Agent, HumanStep, McpTool, ToolStep
from swarmstudio.engine.state.records import CallState, State, Turn
from swarmstudio.text import fill, shorten

OWN_CALL = "step"
CALLS_AT_ONCE = 8


@dataclass(frozen=True)
class CallModel:
    turn: Turn


@dataclass(frozen=True)
class RunTool:
    turn: Turn
    task: CallState
    later: tuple[CallState, ...] = ()  # the calls after it that may start with it, if all of them are repeatable


Work = CallModel | RunTool
Next = ev.Event | Work | None  # None: it waits for a person


def advance(graph: Graph, state: State, turn: Turn) -> Next:
    match graph.nodes[turn.node]:
        case Agent() as agent:
            return _agent(graph, state, turn, agent)
        case ToolStep() as step:
            return _tool_step(graph, state, turn, step)
        case HumanStep() as step:
            return _human_step(graph, state, turn, step)
    raise ValueError(f"{turn.node} is a team, which takes no turn.")


def _agent(graph: Graph, state: State, turn: Turn, agent: Agent) -> Next:
    if turn.failures and (failure := turn.failures[-1]).reason:
        return limits.fail_turn(state, turn, failure.reason, failure.error)
    if turn.steps and not turn.steps[-1].reminder:
        if waiting := [task for task in turn.calls if task.call.kind == "tool" and task.result is None]:
            return _tools(graph, state, turn, waiting)
        if verdict := verdicts.judge(graph, state, turn, agent):
            return verdict
    return limits.before_call(graph, state, turn) or CallModel(turn)


def _tool_step(graph: Graph, state: State, turn: Turn, step: ToolStep) -> Next:
    task = turn.own_call
    if task is None:
        arguments = _filled(step.arguments, _placeholders(state, turn))
        task = CallState(ev.Call(id=OWN_CALL, name=step.tool, arguments=arguments, kind="tool"))
    if task.finished is None:
        return _tool(graph, state, turn, task)
    if task.finished.error:
        message = f"The tool step {turn.node} failed; fix its tool or arguments: {shorten(task.finished.result, 300)}"
        return limits.fail_turn(state, turn, "tool_error", message)
    return ev.TurnEnded(turn=turn.number, outcome="reply")


def _human_step(graph: Graph, state: State, turn: Turn, step: HumanStep) -> Next:
    if turn.own_call is None:
        prompt = fill(step.prompt, _placeholders(state, turn)) or "What is your answer?"
        return _ask(state, turn, kind="human", prompt=prompt, choices=step.choices, call=OWN_CALL)
    if turn.own_call.answer is None:
        return None
    return verdicts.stop(graph, turn, turn.text) or ev.TurnEnded(turn=turn.number, outcome="reply")


def tool_name(graph: Graph, turn: Turn, task: CallState) -> str:
    """The task's tool, by its name in the team file."""
    node = graph.nodes[turn.node]
    return node.tool if isinstance(node, ToolStep) else task.call.target


def _tools(graph: Graph, state: State, turn: Turn, waiting: list[CallState]) -> Next:
    first = _tool(graph, state, turn, waiting[0])
    if not isinstance(first, RunTool):
        return first

    def is_ready(task: CallState) -> bool:
        name = tool_name(graph, turn, task)
        tool = graph.level(turn.node).tools.get(name)
        # A later call may be given what this one saves.
        changes_the_run = bool(tool.save_as) if tool else name in ENGINE_TOOLS
        return not changes_the_run and isinstance(_tool(graph, state, turn, task), RunTool)

    return RunTool(turn, first.task, tuple(takewhile(is_ready, waiting[:CALLS_AT_ONCE]))[1:])


def _tool(graph: Graph, state: State, turn: Turn, task: CallState) -> Next:
    name, call = tool_name(graph, turn, task), task.call
    tool = graph.level(turn.node).tools.get(name)
    about: dict[str, Any] = {"call": call.id, "tool": call.function or name, "arguments": task.arguments}
    if tool is not None and not isinstance(tool, McpTool):
        about["parameters"] = tool.parameters
    if task.asked and task.answer is None:
        return None
    if task.asked and task.answer and task.answer.approve is False:
        refusal = _refusal(task.asked, task.answer)
        return ev.ToolFinished(turn=turn.number, call=call.id, tool=task.asked.tool, result=refusal, error=True)
    if _needs_leave_to_rerun(task):
        prompt = f"{about['tool']} was cut off while it ran, so it may or may not have taken effect. Run it again?"
        return _ask(state, turn, kind="rerun", prompt=prompt, **about)
    if task.asked is None and tool is None and name == "ask_user":
        return _ask(state, turn, kind="question", prompt=str(task.arguments.get("question", "")), **about)
    if task.asked is None and tool is not None and tool.approval:
        return _ask(state, turn, kind="approval", prompt=f"{turn.node} wants to run {about['tool']}.", **about)
    return RunTool(turn, task)


def _needs_leave_to_rerun(task: CallState) -> bool:
    if not task.interrupted or task.started is None or task.started.repeatable:
        return False
    return task.asked is None or task.asked.seq < task.started.seq


def _refusal(asked: ev.Asked, answer: ev.Answered) -> str:
    what = (
        "The tool was cut off, and the person chose not to run it again. It may or may not have taken effect."
        if asked.kind == "rerun"
        else "The person refused this call, so it did not run."
    )
    return f"{what} Their reason: {answer.reason}" if answer.reason else what


def _ask(state: State, turn: Turn, **fields: Any) -> ev.Asked:
    return ev.Asked(id=f"q{state.questions + 1}", turn=turn.number, node=turn.node, **fields)


def _placeholders(state: State, turn: Turn) -> dict[str, str]:
    return state.start.inputs | {"task": state.task(turn.scope), "last": turn.incoming}


def _filled(value: Any, placeholders: dict[str, str]) -> Any:
    match value:
        case str():
            return fill(value, placeholders)
        case dict():
            return {key: _filled(item, placeholders) for key, item in value.items()}
        case list():
            return [_filled(item, placeholders) for item in value]
    return value
