"""How long the lists of runs take to answer, whole page included, with 100,000 runs stored. The target is 200 ms.

python -m benchmarks.run_list [--runs N] [--postgres URL_OF_AN_EMPTY_DATABASE]
"""

import random
import statistics
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from typing import Any

from benchmarks.rig.in_process import empty_studio, timed_page

TARGET_MS = 200
REPEATS = 5
AGENTS = [f"agent_{n}" for n in range(8)]
CHANCE = random.Random(1)
WORDS = ["".join(CHANCE.choices("eeettaaooiinnsshhrrdlcumwfgypbvk", k=CHANCE.randint(3, 9))) for _ in range(20_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def prose(words: int) -> str:
    return " ".join(CHANCE.choices(WORDS, cum_weights=ZIPF, k=words))


def summary(age: float) -> dict[str, Any]:
    """A run's row, with `age` from 0 for the newest to 1. The oldest fifth differ: the hard case for a list."""
    failed = CHANCE.random() < 0.1
    created = datetime.now(UTC) - timedelta(days=365 * age)
    task = prose(20) + (" heirloom" if age > 0.8 else "") + (" 美元换成欧元" if CHANCE.random() < 0.0002 else "")
    return {
        "task": task,
        "title": task[:200],
        "output": prose(120),
        "created": created,
        "ended": created,
        "status": "failed" if failed else "completed",
        "reason": CHANCE.choice(["max_handoffs", "model_error"]) if failed else "answered",
        "model": "local/retired" if age > 0.8 else "local/current",
        "source": CHANCE.choice(["page", "api", "eval"]),
        "node_history": CHANCE.choices(AGENTS, k=6),
        "findings": ["back_and_forth"] if CHANCE.random() < 0.03 else [],
        "turns": 6,
        "seconds": CHANCE.expovariate(1 / 40),
        "cost": CHANCE.random() / 50,
    }


def store(count: int) -> dict[str, Any]:
    from django.contrib.auth.models import User
    from django.db import connection, transaction

    from designer.actions import create_team
    from runs.models import Run, Tag, Thread
    from runs.review.models import Review

    users = [User.objects.create_user(f"user{n}", is_staff=n == 0) for n in range(20)]
    document = {"handoffs": "any", "nodes": {name: {"prompt": "Help."} for name in AGENTS}}
    teams = [create_team(users[n % 20], {"name": f"Team {n}", **document}, publish=True) for n in range(60)]
    for start in range(0, count, 1000):
        runs = []
        for number in range(start, min(start + 1000, count)):
            team = teams[0] if CHANCE.random() < 0.5 else CHANCE.choice(teams)
            whose = {"owner": team.owner, "team": team}
            runs.append(Run(**whose, version=team.published, thread=Thread(**whose), **summary(1 - number / count)))
        with transaction.atomic():
            Thread.objects.bulk_create(run.thread for run in runs)
            Run.objects.bulk_create(runs)
            Tag.objects.bulk_create(
                Tag(run=run, kind=kind, value=value)
                for run in runs
                for kind, values in (
                    ("agent", set(run.node_history)),
                    ("model", [run.model]),
                    ("finding", run.findings),
                )
                for value in values
            )
            Review.objects.bulk_create(Review(run=run, reviewer=users[0], verdict="bad") for run in runs[::25])
    if connection.vendor == "postgresql":  # Autovacuum would have done this while the runs were made.
        connection.cursor().execute("VACUUM ANALYZE")
    return {"staff": users[0], "busy_team": teams[0].id, "quiet_team": teams[7].id}


def pages(made: dict[str, Any]) -> dict[str, str]:
    long_ago = (datetime.now(UTC) - timedelta(days=300)).date()
    filters = {
        "no filter": "",
        "page 200": "page=200",
        "team with half the runs": f"team={made['busy_team']}",
        "quiet team and version": f"team={made['quiet_team']}&version=1",
        "version that none has": "version=9",
        "user": "user=user7",
        "model of old runs only": "model=local/retired",
        "status": "status=failed",
        "two statuses": "status=failed&status=completed",
        "reason": "reason=model_error",
        "common agent": "agent=agent_3",
        "agent that none has": "agent=nobody",
        "finding": "finding=back_and_forth",
        "verdict": "verdict=bad",
        "not reviewed": "verdict=none",
        "source that none has": "source=fork",
        "dry runs, of which there are none": "dry_run=true",
        "dates": f"since={long_ago}&until={long_ago + timedelta(days=7)}",
        "commonest word": f"q={WORDS[0]}",
        "rare word": f"q={WORDS[-1]}",
        "two words": f"q={WORDS[30]}+{WORDS[900]}",
        "word of old runs only": "q=heirloom",
        "word that none has": "q=xylophone",
        "rare Chinese phrase": "q=换成欧元",
        "rare Chinese word of two characters": "q=美元",
        "two letters that none has": "q=qx",
        "one letter that none has": "q=z",
        "old word, old model and team": f"q=heirloom&model=local/retired&team={made['quiet_team']}",
        "old word and old model": "q=heirloom&model=local/retired",
        "rare word, status and source": f"q={WORDS[-1]}&status=completed&source=api",
        "five filters": f"user=user0&status=failed&agent=agent_3&finding=back_and_forth&q={WORDS[5]}",
    }
    return {
        "own history": "/runs/",
        "own history, rare word": f"/runs/?q={WORDS[-1]}",
        "live board": "/review/",
        **{name: f"/review/runs/?{query}" for name, query in filters.items()},
    }


def measure(made: dict[str, Any]) -> None:
    slowest = 0.0
    for name, path in pages(made).items():
        page, times = timed_page(made["staff"], path, REPEATS)
        assert page.status_code == 200 and "notice danger" not in page.text, path
        median = statistics.median(times)
        slowest = max(slowest, median)
        rows = page.text.count('name="run"')
        print(f"{name:<38}{median:7.0f} ms{rows:5} rows{'' if median < TARGET_MS else '   MISSED'}")
    print(f"Medians of {REPEATS}. The slowest is {slowest:.0f} ms; the target is {TARGET_MS} ms.")


def main() -> None:
    with empty_studio(__doc__, runs=100_000) as runs:
        print(f"Storing {runs:,} runs of about 1 kB of text each.", flush=True)
        measure(store(runs))


if __name__ == "__main__":
    main()
