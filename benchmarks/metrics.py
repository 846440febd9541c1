"""How long `/metrics` takes to answer with 100,000 runs stored and counted. The target is 200 ms.

python -m benchmarks.metrics [--runs N] [--postgres URL_OF_AN_EMPTY_DATABASE]
"""

import statistics
import time

from benchmarks.rig.in_process import empty_studio, timed_page
from benchmarks.run_list import store

REPEATS = 9
MODELS = 20
# What ten seconds leave, between two merges, at a hundred runs a second.
UNMERGED = 1000


def count(runs: int) -> None:
    from django.db import transaction
    from django.utils import timezone

    from runs.metrics import tallies
    from swarmstudio.engine import events as ev

    now, ended = timezone.now(), ev.RunEnded(status="completed", reason="answered")
    replied = ev.ModelReplied(at=now, turn=1, input_tokens=900, output_tokens=80, cost=0.002, first_token_seconds=0.4)
    with transaction.atomic():
        for number in range(runs):
            called = ev.ModelCalled.model_construct(at=now, model=f"local/model-{number % MODELS}")
            tallies.add_run(ended, False, [(called, replied)] * 6)


def main() -> None:
    with empty_studio(__doc__, runs=100_000) as runs:
        from runs.metrics import tallies

        print(f"Storing {runs:,} runs, on {MODELS} models.", flush=True)
        admin = store(runs)["staff"]
        count(runs)
        began = time.perf_counter()
        tallies.merge()
        print(f"Merging their tallies took {1e6 * (time.perf_counter() - began) / runs:.0f} µs a run.")
        for unmerged in (0, UNMERGED):
            count(unmerged)
            page, times = timed_page(admin, "/metrics", REPEATS)
            assert f'reason="answered",status="completed"}} {runs + unmerged}.0' in page.text
            print(f"With {unmerged:,} runs to merge: {statistics.median(times):.0f} ms, median of {REPEATS}.")


if __name__ == "__main__":
    main()
