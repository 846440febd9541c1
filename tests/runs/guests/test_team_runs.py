import pytest
from django.http import Http404

from designer.actions import delete_team, publish, replace_draft, unshare
from designer.toolshed import actions as toolshed
from designer.toolshed import consent
from runs import spend
from runs.access import Guest, TeamActor, runs_for
from runs.actions import answer_run, cancel_run, delete_run, fork_run, start_run, start_team_run
from runs.inspector.page import describe
from runs.models import Memory
from runs.review.actions import review_run
from swarmstudio.accounts.models import AuditEntry
from swarmstudio.engine.events import Answered
from swarmstudio.engine.forks import Change
from swarmstudio.errors import Refused
from tests.runs.api.conftest import Api
from tests.runs.guests.conftest import ask, desk
from tests.support.runs import finish

YES = Answered(id="q1", approve=True)


def needing(client, user):
    client.force_login(user)
    return client.get("/needs-you/count/").json()["count"]


def test_editors_see_and_approve_a_teams_run_and_its_owner_pays(team, owner, editor, teammate, staff, client, run_now):
    own, run = run_now(owner, team.published, "refund"), ask(Guest(team, "ann"), "refund")
    assert [set(runs_for(user)) for user in (owner, editor, teammate)] == [{own, run}, {run}, set()]
    assert [needing(client, user) for user in (owner, editor, teammate, staff)] == [2, 1, 0, 0]
    for outsider in (teammate, staff):
        with pytest.raises(Http404):
            answer_run(run, outsider, YES)
    for actor in (Guest(team, "ann"), TeamActor(team)):
        with pytest.raises(Refused, match="Only a person with an account"):
            answer_run(run, actor, YES)
    finish(answer_run(run, editor, YES))
    assert run.output == "Done: Refunded."
    assert (spend.this_month(owner.id) > 0, spend.this_month(editor.id)) == (True, 0)
    assert AuditEntry.objects.get(action="answered", actor="editor").detail.endswith("approved refund")
    with pytest.raises(Refused, match="Only owner"):
        delete_run(run, editor)


def test_approvers_take_the_editors_place_and_see_only_what_asked_them(make_team, owner, editor, teammate, client):
    team = make_team(desk(approvers=["TeamMate", "nobody"]))
    ask(Guest(team, "bob"), "hello")
    run, later = ask(Guest(team, "ann"), "refund"), ask(Guest(team, "cy"), "refund")
    assert set(runs_for(teammate)) == {run, later}
    assert [needing(client, user) for user in (owner, editor, teammate)] == [0, 0, 2]
    others = [describe(run, user)["othersAnswer"] for user in (editor, teammate)]
    assert others == [{"TeamMate,nobody": "teammate"}, {"": "the team’s editors"}]
    with pytest.raises(Refused, match="for teammate to answer"):
        answer_run(run, editor, YES)
    with pytest.raises(Refused, match="editors can stop"):
        cancel_run(run, teammate)
    finish(answer_run(run, teammate, YES))
    assert run.status == "completed"
    unshare(team, owner, teammate)
    assert not runs_for(teammate)
    assert [needing(client, user) for user in (owner, editor)] == [1, 0]


def test_a_guests_question_is_theirs_and_needs_no_editor(team, editor, client):
    run = ask(Guest(team, "ann"), "ask")
    assert needing(client, editor) == 0
    with pytest.raises(Http404):
        answer_run(run, Guest(team, "bob"), Answered(id="q1", text="Mine."))
    finish(answer_run(run, Guest(team, "ann"), Answered(id="q1", text="A-1")))
    assert run.output == "Done: A-1"


def test_the_same_id_in_another_space_is_another_guest(team, owner, editor, model, run_now):
    first = ask(Guest(team, "g1"), "remember xylophone")

    def recalls(run):
        assert run.status == "completed"
        assert "You serve g1." in model.requests[-1].system or not run.guest
        return "xylophone" in model.requests[-1].text

    assert recalls(ask(TeamActor(team), "hello", guest="g1"))
    assert not recalls(ask(Guest(team, "g1", anonymous=True), "hello"))
    assert not recalls(ask(TeamActor(team), "hello"))
    assert not any(recalls(run_now(user, team.published, "hello", guest="g1")) for user in (owner, editor))
    for actor in (Guest(team, "g2"), Guest(team, "g1", anonymous=True)):
        with pytest.raises(Http404):
            ask(actor, "hello", thread=first.thread_id)
    with pytest.raises(Http404):
        start_run(owner, team.published, "hello", thread=first.thread_id)
    assert Api(owner).get("/memory").json()["items"] == []
    keyed = [ask(actor, "hello", idempotency_key="k") for actor in (Guest(team, "g1"), Guest(team, "g2")) * 2]
    assert len(set(keyed)) == 2


def test_a_teams_run_has_the_teams_secrets_once_the_owner_agrees(make_team, owner, editor, website, run_now, client):
    website.serve("/pay", "Paid.")
    host = f"127.0.0.1:{website.port}"
    tool = {"kind": "http", "url": website.url("/pay", "127.0.0.1"), "headers": {"X-Key": "{secret.KEY}"}}
    document = {"name": "Pay", "nodes": {"a": {"kind": "tool", "tool": "pay"}}, "tools": {"pay": tool}}
    team = make_team(document)
    toolshed.allow_host(host)
    toolshed.save_secret(owner, "KEY", host, "the-owners-own")
    with pytest.raises(Refused, match="which the team does not have"):
        ask(TeamActor(team), "Go.")
    toolshed.save_team_secret(team, "KEY", host, "the-teams-own")
    with pytest.raises(Refused, match="Its owner must agree"):
        ask(TeamActor(team), "Go.")
    consent.agree(owner, team.published)
    ask(TeamActor(team), "Go.")
    run_now(owner, team.published)
    assert [each.headers["X-Key"] for each in website.requests] == ["the-teams-own", "the-owners-own"]
    tool["method"] = "DELETE"
    replace_draft(team, editor, document)
    assert needing(client, owner) == 0
    consent.agree(editor, publish(team, editor))
    with pytest.raises(Refused, match="Its owner must agree"):
        ask(TeamActor(team), "Go.")
    assert [needing(client, user) for user in (editor, owner)] == [0, 1]
    page = client.get("/needs-you/").text
    assert (consent.page_url(team.published) in page, "Nothing needs you" in page) == (True, False)


def test_an_editor_continues_it_for_the_guest_but_forks_it_for_themselves(team, owner, editor):
    guest = Guest(team, "ann")
    first = ask(guest, "remember xylophone")
    fork = fork_run(first, editor, Change(turn=1, redo=True))
    finish(fork)
    assert (fork.owner, fork.for_team, fork.guest_key) == (editor, False, first.guest_key)
    assert Memory.objects.filter(thread=None).count() == 1
    stopped = cancel_run(ask(guest, "refund", thread=first.thread_id), editor)
    continued = fork_run(stopped, editor, Change())
    assert (continued.owner, continued.thread_id) == (owner, first.thread_id)
    assert set(runs_for(guest)) == {first, stopped, continued}


def test_editors_review_and_never_read_an_admins_notes_on_their_own_runs(team, editor, staff, client, run_now):
    run, own = ask(Guest(team, "ann"), "hello"), run_now(editor, team.published)
    review_run(own, staff, "bad", "For admins only.")
    client.force_login(editor)
    assert "2 to review" in client.get("/review/queue/", follow=True).text
    assert "For admins only" not in client.get(f"/review/runs/{own.id}/").text
    assert Api(editor).get("/runs?verdict=bad").json()["count"] == 0
    client.post(f"/review/queue/?run={run.id}", {"verdict": "good"})
    assert run.reviews.get().reviewer == editor


def test_a_teams_runs_have_room_of_their_own_and_end_with_the_team(team, owner, settings):
    settings.MAX_UNFINISHED_RUNS = 1
    run = start_team_run(TeamActor(team), "hello", source="api")
    with pytest.raises(Refused, match="This team has 1 unfinished"):
        start_team_run(TeamActor(team), "hello", source="api")
    start_run(owner, team.published, "hello")
    delete_team(team, owner)
    finish(run)
    assert run.status == "cancelled"
    with pytest.raises(Http404):
        start_team_run(TeamActor(team), "hello", source="api")


def test_deleting_a_team_stops_its_waiting_runs_but_not_its_owners_own(team, owner, editor, run_now):
    runs = [ask(Guest(team, "ann"), "refund"), *(run_now(user, team.published, "refund") for user in (editor, owner))]
    delete_team(team, owner)
    for run in runs:
        run.refresh_from_db()
    assert [run.status for run in runs] == ["cancelled", "cancelled", "waiting"]


def test_guest_and_metadata_are_given_back_and_filter_the_list(team, owner):
    api, body = Api(owner), {"team": str(team.id), "task": "hello"}
    first = api.post("/runs", body | {"guest": "ann ", "metadata": {"order": "a=1", "shop": "north"}}).json()
    second = api.post("/runs", body | {"metadata": {"shop": "north"}}).json()
    assert (first["guest"], second["guest"], second["metadata"]) == ("ann ", None, {"shop": "north"})
    for query in ("guest=ann+", "metadata=order%3Da%3D1", "metadata.order=a%3D1", "metadata[order]=a%3D1"):
        assert [run["id"] for run in api.get(f"/runs?{query}").json()["items"]] == [first["id"]]
    assert api.get("/runs?metadata=shop%3Dnorth").json()["count"] == 2
    assert api.get("/runs?metadata=shop%3Dnorth&metadata=order%3D2").json()["count"] == 0
    assert api.get("/runs?metadata=shop").status_code == 400
    for wrong in ({"guest": "g" * 201}, {"metadata": {"a": ["b"]}}, {"metadata": {"a": "b" * 1001}}):
        assert api.post("/runs", body | wrong).status_code == 400
