"""No page or list makes a query for each of its rows, and a guest's thread is found without reading the others."""

from collections import Counter
from functools import partial

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from designer.documents.models import Collection
from runs.access import Guest, threads_for
from runs.models import Run
from tests.designer.documents import library
from tests.support import growth
from tests.whole.access.walking import Walker, table
from tests.whole.access.world import CLERK, DESK


def grow(ids, count):
    for name in ("run", "guests_run"):
        runs = growth.add_runs(Run.objects.get(id=ids[name]), count)
        growth.add_corrections(runs, DESK, CLERK)
        growth.add_deliveries(runs[0].team.subscriptions.get(), runs)
    growth.add_teams(runs[0].team, count)
    for run in runs:
        library.add(Collection.objects.get(id=ids["collection"]), f"{run.id}.md", f"The img of {run.id}.")
    library.work()


def queries_by_route(world):
    walker, counts = Walker(world), Counter()

    def count(path, execute, sql, *rest):
        counts[path] += sql.startswith("SELECT")
        return execute(sql, *rest)

    for row in table():
        who = next((who for who in ("owner", "staff") if row.admits(who)), None)
        if who and row.method == "GET" and not row.changes and not row.path.startswith("/admin/"):
            with connection.execute_wrapper(partial(count, row.path)):
                assert walker.ask(who, row).status == row.expected[who], row
    return counts


@pytest.mark.slow
def test_no_route_makes_more_queries_as_the_studio_grows(world):
    grow(world.ids, 1)
    before = queries_by_route(world)
    grow(world.ids, 4)
    after = queries_by_route(world)
    assert {path: (before[path], count) for path, count in after.items() if count > before[path]} == {}


@pytest.mark.skipif("connection.vendor != 'sqlite'", reason="PostgreSQL reads a small table whole.")
def test_a_guests_threads_have_an_index(db, owner):
    team = owner.teams.create(name="Desk", draft="{}")
    assert "thread_by_guest" in threads_for(Guest(team, "ada")).order_by("-created").explain()


@pytest.mark.skipif("connection.vendor != 'sqlite'", reason="PostgreSQL reads a small table whole.")
def test_every_pages_count_of_questions_reads_no_finished_run(client, owner):
    client.force_login(owner)
    with CaptureQueriesContext(connection) as queries:
        client.get("/help/")
    (asking,) = (query["sql"] for query in queries if '"runs_run"."pending"' in query["sql"])
    with connection.cursor() as cursor:
        assert "status=?" in str(cursor.execute(f"EXPLAIN QUERY PLAN {asking}").fetchall())
