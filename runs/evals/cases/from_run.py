"""The case that repeats a past run."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from runs.evals.cases import casefile
from runs.evals.cases.behaviour import observe
from runs.evals.cases.case import Case
from runs.evals.cases.values import file_entry, handoff_name
from runs.models import Run
from runs.store import log
from swarmstudio.engine.events import Answered, Asked, Event, ToolFinished
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state.fold import fold
from swarmstudio.engine.state.records import State


def case_from(run: Run, checks: Mapping[str, Any] | None = None) -> Case:
    """With the thread's messages up to this run. Unless `checks` are given, it expects what the run did."""
    runs = [*run.thread.runs.as_chat().filter(number__lt=run.number), run]
    logs = [log.read(each.id, history=False) for each in runs]
    states, graph = [fold(events) for events in logs], Graph(run.version.spec)
    document: dict[str, Any] = {
        "task": runs[0].task,
        "follow_ups": [each.task for each in runs[1:]],
        "files": [file_entry(number, file.id) for number, state in enumerate(states, 1) for file in state.start.files],
        "inputs": states[0].start.inputs,
        "answers": [answer for events in logs for answer in _answers(events)],
        "stand_ins": {} if run.dry_run else _stand_ins(graph, logs),
    }
    return casefile.parse([document | dict(checks or _checks(runs, states, graph))])[0]


def _checks(runs: Sequence[Run], states: Sequence[State], graph: Graph) -> dict[str, Any]:
    """Only a run that went well shows which path is wanted."""
    checks: dict[str, Any] = {"no_guardrail": True}
    if any(each.reviews.filter(verdict="bad").exists() for each in runs):
        return checks
    behaviour = observe(states, runs[-1].output)
    checks["entry"] = next(iter(behaviour.node_history), "")
    if runs[-1].status == Run.Status.COMPLETED:
        chosen = (route for route in behaviour.routes.items() if route[0] in graph.nodes)
        checks |= {
            "route": next((handoff_name(*route) for route in chosen if graph.edges(route[0], "handoff")), ""),
            "required_agents": list(dict.fromkeys(behaviour.node_history)),
            "tools_called": sorted(behaviour.tools),
        }
    return checks


def _answers(events: Sequence[Event]) -> Iterator[str]:
    """In the order of the questions, which is the order that an eval gives them in."""
    given = {event.id: event for event in events if isinstance(event, Answered)}
    for event in events:
        if isinstance(event, Asked) and event.kind != "rerun" and (answer := given.get(event.id)):
            refusal = f"no: {answer.reason}" if answer.reason else "no"
            yield answer.text if event.kind != "approval" else "yes" if answer.approve else refusal


def _stand_ins(graph: Graph, logs: Sequence[Sequence[Event]]) -> dict[str, str]:
    tools = (item for level in graph.levels.values() for item in level.tools.items())
    outside = {name for name, tool in tools if tool.reaches_outside and not tool.repeatable}
    finished = (event for events in logs for event in events if isinstance(event, ToolFinished))
    return {event.tool: event.result for event in finished if event.tool in outside and not event.error}
