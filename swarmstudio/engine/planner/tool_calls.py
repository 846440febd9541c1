"""The plan for one call of a tool: ask a person first, refuse it, or run it."""

from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.planner import guarding
from swarmstudio.engine.spec import ENGINE_TOOLS, InstalledTool, McpTool, Schema, Tool, definition
from swarmstudio.engine.state.records import CallState, State, Turn
from swarmstudio.engine.values import given
from swarmstudio.engine.values.filling import MissingValue, Values

CALLS_AT_ONCE = 8
MOST_BLOCKED_ANSWERS = 3


@dataclass(frozen=True)
class RunTool:
    turn: Turn
    task: CallState
    name: str  # the tool's, in the team file
    given: ev.Json
    later: "tuple[RunTool, ...]" = ()  # the calls after it that may start with it, if all of them are repeatable


def several(graph: Graph, state: State, turn: Turn, waiting: list[CallState]) -> ev.Event | RunTool | None:
    """The calls of one reply that have no result yet."""
    steps = [one(graph, state, turn, task, task.call.target) for task in waiting[:CALLS_AT_ONCE]]
    if not isinstance(first := steps[0], RunTool):
        return first

    def is_ready(step: ev.Event | RunTool | None) -> bool:
        if not isinstance(step, RunTool):
            return False
        tool = graph.level(turn.node).tools.get(step.name)
        # A later call may be given what this one saves.
        return not (tool and tool.save_as) and not (definition(tool) is None and step.name in ENGINE_TOOLS)

    later = [step for step in takewhile(is_ready, steps) if isinstance(step, RunTool)][1:]
    return RunTool(turn, first.task, first.name, first.given, tuple(later))


def one(graph: Graph, state: State, turn: Turn, task: CallState, name: str) -> ev.Event | RunTool | None:
    """None: it waits for a person, or for a guard to check their answer."""
    tool, shown = graph.level(turn.node).tools.get(name), task.call.function or name
    if task.asked and task.answer is None:
        return None
    if task.asked and task.answer and task.answer.approve is False:
        return refused(turn, task, shown, _refusal(task, task.answer), tool)
    if task.guard:
        return task.guard.verdict and _after_blocked_answer(state, turn, task, task.guard.question, task.guard.verdict)
    if task.asked and task.asked.kind == "question" and (guard := guarding.next_for_answer(graph, state, turn, task)):
        return guard
    try:
        # What a person approved is what runs, whatever has been saved since.
        supplied = task.asked.given if task.asked else _given(graph, state, turn, name, tool)
    except MissingValue as missing:
        return refused(turn, task, shown, f"{shown} did not run, because {missing}.", tool)
    if (question := _question(state, turn, task, name, tool)) is None:
        return RunTool(turn, task, name, supplied)
    parameters = (
        None if tool is None or isinstance(tool, McpTool | InstalledTool) else given.offered(tool.parameters, supplied)
    )
    about = {"arguments": own_arguments(task, parameters, supplied), "parameters": parameters, "given": supplied}
    timeout = tool.approval_timeout if tool and question["kind"] == "approval" else None
    terms = {"approvers": tool.approvers if tool else [], "timeout": timeout}
    return ask(state, turn, call=task.call.id, tool=shown, **question, **about, **terms)


def _after_blocked_answer(
    state: State, turn: Turn, task: CallState, question: str, verdict: ev.GuardJudged
) -> ev.Event:
    """The person is given the guard's reply and asked again. The agent is never shown what they wrote."""
    if len(task.blocked_answers) + 1 >= MOST_BLOCKED_ANSWERS:
        return refused(turn, task, "ask_user", "A guard blocked each of the user's answers, so there is none.")
    prompt = "\n\n".join(filter(None, (verdict.reply, question)))
    return ask(
        state, turn, call=task.call.id, tool="ask_user", kind="question", prompt=prompt, arguments=task.arguments
    )


def own_arguments(task: CallState, parameters: Schema | None, supplied: ev.Json) -> ev.Json:
    """What the model, the step or the person chose. A handoff's tool gets those of its fields that it declares."""
    arguments = given.without(task.arguments, supplied)
    if task.call.kind != "handoff" or parameters is None:
        return arguments
    return {name: value for name, value in arguments.items() if name in given.declared(parameters)}


def refused(turn: Turn, task: CallState, name: str, why: str, tool: Tool | None = None) -> ev.ToolFinished:
    save_as = tool.save_as if tool else ""  # for a fork that changes this result
    return ev.ToolFinished(turn=turn.number, call=task.call.id, tool=name, result=why, error=True, save_as=save_as)


def ask(state: State, turn: Turn, **fields: Any) -> ev.Asked:
    return ev.Asked(id=f"q{state.questions + 1}", turn=turn.number, node=turn.node, **fields)


def _given(graph: Graph, state: State, turn: Turn, name: str, tool: Tool | None) -> ev.Json:
    if tool is None or not tool.given:
        return {}
    values = Values(graph, state, turn.node, turn.scope, turn.trail, written_in=graph.home_of_tool(turn.node, name))
    supplied: ev.Json = values.value(tool.given, strict=True)
    return supplied


def _question(state: State, turn: Turn, task: CallState, name: str, tool: Tool | None) -> dict[str, str] | None:
    shown = task.call.function or name
    if _must_ask_before_rerun(task):
        prompt = f"{shown} was cut off while it ran, so it may or may not have taken effect. Run it again?"
        return {"kind": "rerun", "prompt": prompt}
    if _would_repeat(state, task, shown):
        prompt = f"{shown} already ran after this point in another run, and may have taken effect. Run it again?"
        return {"kind": "approval" if tool and tool.approval else "rerun", "prompt": prompt}
    if task.asked is None and tool is None and name == "ask_user":
        return {"kind": "question", "prompt": str(task.arguments.get("question", ""))}
    if task.asked is None and tool is not None and tool.approval:
        return {"kind": "approval", "prompt": f"{turn.node} wants to run {shown}."}
    return None


def _must_ask_before_rerun(task: CallState) -> bool:
    if not task.interrupted or task.started is None or task.started.repeatable:
        return False
    return task.asked is None or task.asked.seq < task.started.seq


def _would_repeat(state: State, task: CallState, name: str) -> bool:
    """An approval that a fork copied was given before the tool had run anywhere."""
    fork = state.fork
    return fork is not None and name in fork.already_ran and (task.asked is None or task.asked.seq < fork.seq)


def _refusal(task: CallState, answer: ev.Answered) -> str:
    if answer.expired and not task.started:
        return "Nobody approved this call before its deadline, so it did not run."
    what = (
        "The tool was cut off, and the person chose not to run it again. It may or may not have taken effect."
        if task.started
        else "The person refused this call, so it did not run."
    )
    return f"{what} Their reason: {answer.reason}" if answer.reason else what
