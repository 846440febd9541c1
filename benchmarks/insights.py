"""How long a team's Insights page takes to answer, picture included, over 10,000 runs. The target is 500 ms.

python -m benchmarks.insights [--runs N] [--postgres URL_OF_AN_EMPTY_DATABASE]
"""

import random
import statistics
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any

from benchmarks.rig.in_process import empty_studio, timed_page

TARGET_MS = 500
REPEATS = 7
AGENTS = [f"agent_{n}" for n in range(6)]
CHANCE = random.Random(1)


def summary() -> dict[str, Any]:
    """A random walk of 2 to 12 turns through an open swarm, so that few runs share a path: the hard case."""
    path = [AGENTS[0]]
    for _ in range(CHANCE.randint(1, 11)):
        path.append(CHANCE.choice([name for name in AGENTS if name != path[-1]]))
    failed, created = CHANCE.random() < 0.1, datetime.now(UTC) - timedelta(days=60 * CHANCE.random())
    agents = {name: use(turns) for name, turns in Counter(path).items()}
    return {
        "task": "A task. " * 20,
        "output": "An output. " * 200,
        "created": created,
        "ended": created,
        "status": "failed" if failed else "completed",
        "reason": "max_handoffs" if failed else "answered",
        "node_history": path,
        "end_node": path[-1],
        "agents": agents,
        "edges": [["handoff", *ends, count] for ends, count in Counter(pairwise(path)).items()],
        **{figure: sum(used[figure] for used in agents.values()) for figure in use(1)},
    }


def use(turns: int) -> dict[str, float]:
    return {
        "turns": turns,
        "seconds": round(turns * CHANCE.expovariate(1 / 5), 3),
        "model_calls": turns,
        "input_tokens": turns * CHANCE.randint(300, 3000),
        "output_tokens": turns * CHANCE.randint(50, 500),
        "cost": turns * CHANCE.random() / 500,
    }


def store(count: int) -> Any:
    from django.contrib.auth.models import User
    from django.db import connection

    from designer.actions import create_team, freeze
    from runs.models import Run, Thread

    owner = User.objects.create_user("owner")
    document = {"name": "Swarm", "handoffs": "any", "nodes": {name: {"prompt": "Help."} for name in AGENTS}}
    team = create_team(owner, document)
    versions = [freeze(team, owner, document | {"description": f"Try {n}"}) for n in range(5)]
    whose = {"owner": owner, "team": team}
    runs = [Run(**whose, version=CHANCE.choice(versions), thread=Thread(**whose), **summary()) for _ in range(count)]
    Thread.objects.bulk_create((run.thread for run in runs), batch_size=1000)
    Run.objects.bulk_create(runs, batch_size=1000)
    if connection.vendor == "postgresql":  # Autovacuum would have done this while the runs were made.
        connection.cursor().execute("VACUUM ANALYZE")
    return team


def measure(team: Any) -> None:
    week = (datetime.now(UTC) - timedelta(days=7)).date()
    pages = {
        "insights, all runs": f"/teams/{team.id}/insights/",
        "insights, one version": f"/teams/{team.id}/insights/?version=3",
        "insights, one week": f"/teams/{team.id}/insights/?since={week}",
        "the runs of an edge": f"/runs/?team={team.id}&edge=handoff&from=agent_4&to=agent_5",
        "the runs of a path": f"/runs/?team={team.id}&path={team.runs.last().id}",
    }
    for name, path in pages.items():
        page, times = timed_page(team.owner, path, REPEATS)
        assert page.status_code == 200 and "agent_0" in page.text, path
        median = statistics.median(times)
        print(f"{name:<24}{median:6.0f} ms (slowest {max(times):.0f}){'' if median < TARGET_MS else '   MISSED'}")
    print(f"Medians of {REPEATS}, with nothing cached. The target is {TARGET_MS} ms.")


def main() -> None:
    with empty_studio(__doc__, runs=10_000) as runs:
        print(f"Storing {runs:,} runs.", flush=True)
        measure(store(runs))


if __name__ == "__main__":
    main()
