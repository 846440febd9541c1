"""An insight as programs see it."""

from dataclasses import asdict

from runs.insights.figures import Group
from runs.insights.insight import Insight
from swarmstudio.engine.events import Json
from swarmstudio.engine.graph import EdgeKey


def insight_json(insight: Insight) -> Json:
    figures, has_runs = insight.figures, bool(insight.figures.overall.runs)
    return {
        **_group(figures.overall),
        "version": insight.version.number if has_runs else None,
        "nodes": [{"node": path, "runs": use.runs, "mean": use.mean} for path, use in figures.nodes.items()],
        "edges": [_edge(key) | asdict(use) for key, use in figures.edges.items()],
        "routes": figures.routes,
        "unused_nodes": insight.unused_nodes if has_runs else [],
        "unused_edges": list(map(_edge, insight.unused_edges)) if has_runs else [],
        "paths": [
            {"node_history": path.nodes, "runs": path.runs, "completed": path.completed} for path in figures.paths
        ],
        "endings": list(map(asdict, figures.endings)),
        "versions": [{"version": number, **_group(group)} for number, group in figures.versions.items()],
        "days": [{"day": day.isoformat(), **_group(group)} for day, group in figures.days.items()],
    }


def _group(group: Group) -> Json:
    return {"runs": group.runs, "completed": group.completed, "dry_runs": group.dry_runs, "mean": group.mean}


def _edge(key: EdgeKey) -> Json:
    return dict(zip(("from", "to", "kind"), key, strict=True))
