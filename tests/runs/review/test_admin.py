from runs.models import Run
from runs.review import actions
from tests.runs.review.conftest import DESK


def test_runs_and_events_can_be_read_and_not_changed(run_now, as_staff, owner, staff):
    run = run_now(owner, DESK, "A week in Lisbon")
    review = actions.review_run(run, staff, "good")
    assert "A week in Lisbon" in as_staff.get("/admin/runs/run/?q=lisbon").text
    assert "run_ended" in as_staff.get(f"/admin/runs/eventrow/?run={run.id}").text
    assert "good on the whole run" in as_staff.get("/admin/review/auditentry/").text
    for model, pk in (("runs/run", run.id), ("runs/eventrow", run.events.first().pk), ("review/review", review.pk)):
        assert as_staff.get(f"/admin/{model}/{pk}/change/").status_code == 200
        for change in ("add", f"{pk}/change", f"{pk}/delete"):
            assert as_staff.post(f"/admin/{model}/{change}/", {"post": "yes"}).status_code == 403
    assert Run.objects.get().events.exists()
