from designer.actions import share
from runs.evals.models import Eval
from tests.runs.api.conftest import Api, error
from tests.support.waiting import wait_for


def test_cases_are_added_imported_changed_and_deleted(team, owner):
    api, cases = Api(owner), f"/teams/{team.id}/cases"
    first = api.post(cases, {"task": "Go", "keywords": ["a"]}).json()
    assert first["case"] == {"task": "Go", "keywords": ["a"]}
    imported = api.post(f"{cases}-file", "Task;Keywords\nGo;a\nStay;b, c\n").json()
    assert [added["case"] for added in imported["added"]] == [{"task": "Stay", "keywords": ["b", "c"]}]
    assert api.put(f"{cases}/{first['id']}", {"task": "Run"}).json() == api.get(f"{cases}/{first['id']}").json()
    assert api.delete(f"{cases}/{imported['added'][0]['id']}").status_code == 204
    assert api.get(f"{cases}-file?format=json").json() == [{"task": "Run"}]
    assert error(api.post(cases, {"task": "Go", "keyword": "a"})) == (400, "invalid_request")
    assert api.get(cases).json()["count"] == 1


def test_an_eval_runs_on_the_workers_and_shows_in_the_insights(studio, model, team, owner):
    model.answer(lambda seen: "A castle.")
    api = studio.api(owner)
    api.post(f"/api/v1/teams/{team.id}/cases-file", content="- {task: A, keywords: castle}\n- {task: B, keywords: hut}")
    started = api.post(f"/api/v1/teams/{team.id}/evals", json={"repeat": 3}).json()
    assert started["planned"] == 6
    wait_for(Eval.objects.exclude(ended=None).exists, "the eval to end")
    report = api.get(f"/api/v1/evals/{started['id']}").json()
    assert (report["status"], report["passed"], report["total"], report["pass_rate"]) == ("completed", 3, 6, 0.5)
    insights = api.get(f"/api/v1/teams/{team.id}/insights?version=1").json()
    assert (insights["runs"], insights["unused_nodes"]) == (6, ["flight", "hotel"])
    run = report["cases"][0]["cells"][0]["trials"][0]["runs"][0]
    assert api.post(f"/api/v1/runs/{run}/case").json()["case"]["required_agents"] == ["desk"]


def test_rubrics_are_left_out_only_when_that_is_asked_for(team, owner):
    api, body = Api(owner), {"models": ["dry-run"]}
    api.post(f"/teams/{team.id}/cases", {"task": "Go", "rubric": "Polite"})
    assert "judge" in api.post(f"/teams/{team.id}/evals", body).json()["error"]["message"]
    started = api.post(f"/teams/{team.id}/evals", body | {"judge": ""}).json()
    assert started["rubrics_left_out"]
    assert api.post(f"/evals/{started['id']}/cancel").json()["status"] == "cancelled"


def test_what_is_not_yours_is_not_there(team, owner, teammate, stranger):
    home = f"/teams/{team.id}"
    case = f"{home}/cases/{Api(owner).post(f'{home}/cases', {'task': 'Go'}).json()['id']}"
    evaluation = f"/evals/{Api(owner).post(f'{home}/evals', {'models': ['dry-run']}).json()['id']}"
    share(team, owner, "teammate")
    shared = [("get", f"{home}/{part}", None) for part in ("cases", "cases-file", "evals", "insights")]
    private = [
        ("post", f"{home}/cases", {"task": "Go"}),
        ("post", f"{home}/cases-file", "task\nGo"),
        ("put", case, {"task": "Go"}),
        ("post", f"/runs/{team.runs.get().id}/case", None),
        ("get", evaluation, None),
        ("get", f"{evaluation}/junit", None),
        ("post", f"{evaluation}/cancel", None),
        ("delete", evaluation, None),
        ("delete", case, None),
    ]

    def statuses(user, requests):
        api = Api(user)
        return {getattr(api, method)(path, body).status_code for method, path, body in requests}

    assert statuses(stranger, [*shared, ("get", case, None), *private]) == statuses(teammate, private) == {404}
    assert statuses(teammate, shared) == {200}
    assert statuses(owner, private) == {200, 201, 204}
