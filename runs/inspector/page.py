"""What the run page knows from the start. frontend/inspector/page.ts has its types."""

from dataclasses import asdict

from django.contrib.auth.models import User

from designer.access import can_edit, teams_for
from runs.access import approvers, may_answer, own_and_shared_runs
from runs.inspector import approvals, topology
from runs.models import Run
from runs.store import log
from swarmstudio.engine.events import Forked, Json, RunStarted
from swarmstudio.engine.graph import Graph, Level
from swarmstudio.engine.spec import HumanStep
from swarmstudio.text import shorten
from swarmstudio.web import markup

EXCHANGES = 50
EXCHANGE_LENGTH = 20_000
NAMED_NODES = 12


def describe(run: Run, user: User) -> Json:
    graph = Graph(run.version.spec)
    (start,) = log.read(run.id, limit=1, history=False)
    assert isinstance(start, RunStarted)
    has_team = teams_for(user, observed=True).filter(id=run.team_id).exists()
    thread = run.thread.runs.as_chat().defer("agents", "edges", "stand_ins")
    earlier = thread.filter(number__lt=run.number).reverse()[:EXCHANGES]
    later = thread.filter(number__gt=run.number)[:EXCHANGES]
    return {
        "id": str(run.id),
        "thread": str(run.thread_id),
        "observed": run.observed,
        "inputs": start.inputs,
        "model": _chosen_model(run, start),
        "teamUrl": run.team.get_absolute_url() if has_team else None,
        "mayAct": run.owner_id == user.id and not (run.for_team or run.observed),
        "mayAnswer": own_and_shared_runs(user).filter(id=run.id).exists(),
        "othersAnswer": _others_answer(run, graph, user),
        "approvedEarlier": {} if run.finished else approvals.warnings(run, with_own=False),
        "writtenSince": approvals.written_since(run),
        "revision": run.team.revision,
        "mayEdit": has_team and can_edit(user, run.team),
        "mayFork": (has_team or user.is_staff) and not run.observed,
        "untakenLeftOut": any(topology.is_crowded(graph, level) for level in graph.levels),
        "limits": {} if run.observed else {path: _limits(level) for path, level in graph.levels.items()},
        "earlier": [_exchange(other) for other in earlier][::-1],
        "later": [_exchange(other) for other in later],
    } | as_read(run, graph)


def as_read(run: Run, graph: Graph) -> Json:
    """The part that changes when an observed run is read again."""
    return {
        "title": run.title,
        "task": run.task,
        "shapes": [asdict(shape) for shape in topology.shapes(graph)],
        "edges": list(topology.allowed_edges(graph)),
    }


def _others_answer(run: Run, graph: Graph, user: User) -> dict[str, str]:
    """For each list of approvers that leaves this user out, joined by commas: who answers instead."""
    if not run.for_team:
        return {}
    named = [
        *(tool.approvers for level in graph.levels.values() for tool in level.tools.values()),
        *(node.approvers for node in graph.nodes.values() if isinstance(node, HumanStep)),
        *(asked.get("approvers", []) for asked in run.pending),
    ]
    return {
        key: " or ".join(each.username for each in approvers(run.team, names)) if names else "the team’s editors"
        for key, names in {",".join(names): names for names in [[], *named]}.items()
        if not may_answer(user, run, {"approvers": names})
    }


def _chosen_model(run: Run, start: RunStarted) -> str | None:
    """The model that overrides the team's, which the thread's next message keeps."""
    forks = [event for event in log.select(run.id, type="forked") if isinstance(event, Forked)]
    return forks[-1].model if forks else start.model


def _limits(level: Level) -> Json:
    team, limits = level.team, level.limits
    hands_off = team.handoffs == "any" or any(edge.kind == "handoff" for edge in team.edges)
    return {
        "handoffs": limits.max_handoffs if hands_off else None,
        "turns": level.max_iterations,
        "seconds": limits.execution_timeout,
        "turnSeconds": limits.node_timeout,
        "calls": limits.max_model_calls,
        "tokens": limits.max_total_tokens,
        "cost": limits.max_cost,
        "window": limits.repetitive_handoff_detection_window,
        "distinct": limits.repetitive_handoff_min_unique_agents,
    }


def _exchange(run: Run) -> Json:
    return {
        "url": run.get_absolute_url(),
        "task": shorten(run.task, EXCHANGE_LENGTH),
        "html": markup.render(shorten(run.output, EXCHANGE_LENGTH)),
        "status": run.status,
        "message": run.message,
        "path": run.node_history[-NAMED_NODES:],
    }
