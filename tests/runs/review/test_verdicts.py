import pytest
from django.http import Http404

from runs.review import actions
from runs.review.models import Review
from swarmstudio.accounts.models import AuditEntry
from swarmstudio.errors import Refused
from tests.runs.review.conftest import ASKING, DESK


def reviews():
    return list(Review.objects.values_list("turn", "verdict", "note"))


def test_reviewing_again_replaces_the_review_and_both_are_recorded(stored, staff):
    run = stored()
    actions.review_run(run, staff, "bad", "Too slow\0")
    actions.review_run(run, staff, "good")
    actions.review_run(run, staff, note="Odd", turn=2)
    assert reviews() == [(None, "good", ""), (2, "", "Odd")]
    details = [entry.detail.partition(": ")[2] for entry in AuditEntry.objects.filter(actor="staff", run_id=run.id)]
    assert details == ["note on turn 2", "good on the whole run", "bad on the whole run"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"verdict": "great"}, "one of"),
        ({"note": " "}, "Give a verdict"),
        ({"note": "x" * 10_001}, "10,000 characters"),
        ({"verdict": "bad", "turn": 0}, "no turn 0"),
        ({"verdict": "bad", "turn": 3}, "no turn 3"),
    ],
)
def test_a_bad_review_is_refused(stored, staff, given, cause):
    with pytest.raises(Refused, match=cause):
        actions.review_run(stored(), staff, **given)


def test_a_stranger_cannot_review_and_only_the_reviewer_withdraws(client, stored, owner, teammate, staff):
    run = stored()
    with pytest.raises(Http404):
        actions.review_run(run, teammate, "good")
    path = f"/review/reviews/{actions.review_run(run, staff, 'good').pk}/withdraw/"
    teammate.is_staff = True
    teammate.save()
    for user, status in ((owner, 404), (teammate, 403), (staff, 200)):
        client.force_login(user)
        assert client.post(path).status_code == status
    assert reviews() == []


def test_on_the_page_a_verdict_keeps_the_note_and_a_mistake_keeps_the_text(as_staff, stored):
    path = f"/review/runs/{stored().id}/"
    as_staff.post(path, {"note": "First thought"})
    as_staff.post(path, {"verdict": "bad"})
    assert reviews() == [(None, "bad", "First thought")]
    page = as_staff.post(path, {"note": "Typed with care", "turn": 9}).text
    assert "no turn 9" in page
    assert "Typed with care" in page


def test_the_queue_offers_finished_runs_until_each_has_a_verdict(run_now, as_staff, owner):
    older, newer = run_now(owner, DESK), run_now(owner, DESK)
    run_now(owner, ASKING)

    def offered(page):
        return page.context.get("run")

    page = as_staff.get("/review/queue/?user=owner", follow=True)
    assert (offered(page), page.context["left"]) == (newer, 2)
    here = page.redirect_chain[-1][0]
    assert offered(as_staff.post(here, {"verdict": "bad", "turn": 1}, follow=True)) == newer
    page = as_staff.get(page.context["following"])
    assert offered(page) == older
    page = as_staff.post(page.wsgi_request.get_full_path(), {"verdict": "good"}, follow=True)
    assert offered(page) == newer, "The run that was skipped comes round again."
    assert "user=owner" in page.redirect_chain[-1][0]
    assert "Nothing left to review" in as_staff.post(here, {"verdict": "unsure"}, follow=True).text
