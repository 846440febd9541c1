from datetime import timedelta

from django.test import Client
from django.utils import timezone

from designer.actions import delete_team
from runs.guests import tokens
from runs.guests.models import GuestToken
from runs.live.viewer import Viewer
from runs.models import Run
from swarmstudio.accounts import people
from tests.runs.api.conftest import Api, error
from tests.support.runs import finish


def with_token(user, token):
    api = Api(user)
    api.client = Client(headers={"Authorization": f"Bearer {token}"})
    return api


def team_api(team):
    made = Api(team.owner).post(f"/teams/{team.id}/tokens", {"name": "Site"}).json()
    return with_token(team.owner, made["token"]), made


def test_a_team_token_starts_the_teams_runs_and_answers_questions_but_approves_nothing(team, editor):
    api, made = team_api(team)
    body = {"team": str(team.id), "guest": "ann"}
    asking, refund = (api.post("/runs", body | {"task": task}).json()["id"] for task in ("ask", "refund"))
    finish(*Run.objects.all())
    assert Api(editor).get("/runs?guest=ann&for_team=true").json()["count"] == 2
    assert api.post(f"/runs/{asking}/answer", {"id": "q1", "text": "A-1"}).json()["pending"] == []
    assert error(api.post(f"/runs/{refund}/answer", {"id": "q1", "approve": True})) == (403, "forbidden")
    for chosen in ({"model": "dry-run"}, {"version": 1}):
        assert error(api.post("/runs", body | {"task": "hello"} | chosen)) == (403, "forbidden")
    assert len(Viewer(token=made["token"]).may_see([refund])) == 1
    assert api.post(f"/runs/{refund}/cancel").json()["status"] == "cancelled"


def test_a_guest_token_is_one_guest_with_their_inputs_until_it_expires(team):
    api, _ = team_api(team)
    path = f"/teams/{team.id}/guest-tokens"
    token = api.post(path, {"guest": 42, "inputs": {"plan": "gold"}, "seconds": 60}).json()["token"]
    guest = tokens.actor_for(token)
    assert (guest.team, guest.id, guest.inputs) == (team, "42", {"plan": "gold"})
    run = api.post("/runs", {"team": str(team.id), "task": "hello", "guest": "42"}).json()["id"]
    assert Viewer(token=token).may_see([run]) == set()
    for wrong in ({"guest": " "}, {"guest": "g" * 201}, {"guest": "a", "seconds": tokens.MOST_SECONDS + 1}):
        assert api.post(path, wrong).status_code == 400
    assert GuestToken.objects.get().expires < timezone.now() + timedelta(seconds=61)
    GuestToken.objects.update(expires=timezone.now())
    assert tokens.actor_for(token) is None
    tokens.delete_expired()
    assert not GuestToken.objects.exists()


def test_tokens_end_with_the_token_that_made_them_and_with_the_team(team, owner):
    (api, made), (other, _) = team_api(team), team_api(team)
    path = f"/teams/{team.id}/guest-tokens"
    first, second = (each.post(path, {"guest": "ann"}).json()["token"] for each in (api, other))
    assert Api(owner).delete(f"/teams/{team.id}/tokens/{made['id']}").status_code == 204
    assert error(api.get("/runs")) == (401, "unauthorized")
    assert (tokens.actor_for(first), tokens.actor_for(second).id) == (None, "ann")
    delete_team(team, owner)
    assert (other.get("/runs").status_code, tokens.actor_for(second)) == (401, None)


def test_a_reactivated_owner_gets_back_no_token_of_their_teams(team, owner, staff):
    issued = [team_api(team)[1]["token"], tokens.issue_guest_token(team, owner, "ann", {})[0]]
    for active in (False, True):
        owner.is_active = active
        people.save(owner, by=staff)
    assert [tokens.actor_for(token) for token in issued] == [None, None]
