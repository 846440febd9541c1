"""Runs, carried out in the test's own process.

`run_now(user, document, task, **options)` publishes the team and runs it until it ends or waits; the options are
`start_run`'s, and `document` may also be a Version. After an answer or a fork, go on with `finish(run)`.
"""

import pytest


def finish(*runs):
    """Run stored runs here until each has ended or waits, and bring the objects up to date."""
    from runs.worker.local import LocalWorker

    with LocalWorker() as worker:
        for run in runs:
            worker.take(run)
        worker.wait()
    for run in runs:
        run.refresh_from_db()


@pytest.fixture
def run_now(transactional_db):
    from designer.actions import create_team
    from runs.actions import start_run
    from runs.worker.local import LocalWorker

    def run(user, document, task="Help me.", **options):
        version = create_team(user, document, publish=True).published if isinstance(document, dict) else document
        with LocalWorker() as worker:
            started = start_run(user, version, task, **options)
            worker.wait()
        started.refresh_from_db()
        return started

    return run
