import csv
import io

import pytest
from asgiref.sync import async_to_sync

from runs.review import actions
from swarmstudio.accounts.models import AuditEntry


def exported(client, **query):
    response = client.get("/review/runs.csv", query)

    async def read():
        return b"".join([part async for part in response])

    return list(csv.DictReader(io.StringIO(async_to_sync(read)().decode("utf-8-sig"), newline="")))


def test_the_export_follows_the_filters_and_is_recorded(as_staff, stored, staff):
    stored()
    run = stored('Two\nlines, "美元"', status="failed", input_tokens=7)
    actions.review_run(run, staff, "bad", "Loops")
    (row,) = exported(as_staff, status="failed")
    assert (row["id"], row["user"], row["task"]) == (str(run.id), "owner", run.task)
    assert (row["input_tokens"], row["output_tokens"], row["node_history"]) == ("7", "", "front > back")
    assert (row["verdicts"], row["reviews"]) == ("bad", "staff, bad on the whole run: Loops")
    assert AuditEntry.objects.filter(action="exported", detail="status=failed").exists()


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r\n =1", "＝1"])
def test_a_formula_stays_text(as_staff, stored, text):
    stored(text, output=text, node_history=[text], model=text)
    (row,) = exported(as_staff)
    assert {row[column] for column in ("task", "output", "node_history", "model")} == {"'" + text}


def test_a_wrong_filter_exports_nothing(as_staff):
    assert as_staff.get("/review/runs.csv?status=lost").status_code == 400
