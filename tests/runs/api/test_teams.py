import pytest

from swarmstudio.engine import teamfile
from tests.runs.api.conftest import TEAM, Api, error


@pytest.mark.parametrize("content_type", ["application/yaml", "application/x-www-form-urlencoded", "text/plain"])
def test_a_posted_file_is_published_whatever_its_content_type(api, content_type):
    made = api.client.post("/api/v1/teams", "\ufeff" + TEAM.replace("\n", "\r\n"), content_type=content_type)
    assert (made.status_code, made.json()["version"]) == (201, 1)
    assert teamfile.load(api.get(f"/teams/{made.json()['id']}/export").text) == teamfile.load(TEAM)


@pytest.mark.parametrize(
    ("text", "cause"),
    [(TEAM.replace("prompt", "promt"), "line 3, nodes.a.promt"), (TEAM.replace("to: b", "to: ghost"), "ghost")],
)
def test_a_bad_file_gets_its_cause_and_makes_no_team(api, text, cause):
    refused = api.post("/teams", text)
    assert refused.status_code == 400
    assert cause in refused.json()["error"]["message"]
    assert api.get("/teams").json()["count"] == 0


def test_a_body_past_the_limit_is_refused(api):
    assert error(api.post("/teams", "x" * 9_000_000)) == (413, "too_large")
    assert error(api.post("/runs", "x" * 9_000_000)) == (413, "too_large")


def test_lists_come_a_page_at_a_time(api):
    made = [api.team() for _ in range(3)]
    first = api.get("/teams", {"limit": 2}).json()
    last = api.get("/teams", {"limit": 2, "offset": first["next"]}).json()
    assert [team["id"] for team in first["items"] + last["items"]] == made[::-1]
    assert (last["count"], last["next"]) == (3, None)


def test_a_draft_saves_with_errors_is_never_what_programs_run_and_is_not_overwritten_unseen(api):
    team = api.team()
    saved = api.put(f"/teams/{team}/draft?revision=1", TEAM.replace("to: b", "to: ghost")).json()
    assert (saved["revision"], saved["checks"][0]["severity"]) == (2, "error")
    assert error(api.put(f"/teams/{team}/draft?revision=1", TEAM)) == (409, "conflict")
    assert api.post("/runs", {"team": team, "task": "Hi"}).json()["version"] == 1


def test_versions_are_named_published_and_restored(api):
    team = api.team()
    assert api.put(f"/teams/{team}", TEAM.replace("Pair", "Duo")).json()["version"] == 2
    api.patch(f"/teams/{team}/versions/1", {"label": "First"})
    api.post(f"/teams/{team}/versions/1/publish")
    listed = api.get(f"/teams/{team}/versions").json()["items"]
    assert [(v["number"], v["label"], v["published"]) for v in listed] == [(2, "", False), (1, "First", True)]
    assert api.post(f"/teams/{team}/versions/1/restore").json()["name"] == "Pair"
    (change,) = api.get(f"/teams/{team}/versions/2/changes", {"since": 1}).json()["changes"]
    assert change["pieces"] == [{"mark": "del", "text": "Pair"}, {"mark": "ins", "text": "Duo"}]
    assert api.get(f"/teams/{team}/versions/2").json()["document"]["name"] == "Duo"


def test_a_copy_runs_only_once_it_is_published(api):
    copy = api.post(f"/teams/{api.team()}/duplicate").json()["id"]
    assert error(api.post("/runs", {"team": copy, "task": "Hi"})) == (409, "not_published")
    api.post(f"/teams/{copy}/versions", {"publish": True})
    assert api.post("/runs", {"team": copy, "task": "Hi"}).status_code == 201


def test_sharing(api, teammate):
    team, other = api.team(), Api(teammate)
    api.post(f"/teams/{team}/shares", {"username": "teammate"})
    assert other.get(f"/teams/{team}").status_code == 200
    assert other.put(f"/teams/{team}", TEAM).status_code == 404
    api.delete(f"/teams/{team}/shares/teammate")
    assert error(other.get(f"/teams/{team}")) == (404, "not_found")


def test_a_template_becomes_a_team(api):
    template = api.get("/templates").json()["items"][1]
    assert api.post("/teams", template["document"]).json()["name"] == "Travel desk"


def test_files_are_converted_without_being_saved(api):
    files = {
        "agents.yaml": "writer: {role: Writer, goal: Write.}",
        "tasks.yaml": "draft: {description: Go., agent: writer}",
    }
    converted = api.post("/imports", {"files": files}).json()
    assert (converted["origin"], api.get("/teams").json()["count"]) == ("CrewAI", 0)
    assert api.post("/teams", converted["document"]).status_code == 201


def test_the_draft_and_the_export_keep_comments(api):
    team, typed = api.team(), f"# Ours\n{TEAM}"
    api.put(f"/teams/{team}/draft?revision=1", typed)
    assert api.get(f"/teams/{team}/export").text == typed
    api.put(f"/teams/{team}/draft?revision=2", teamfile.load(TEAM) | {"name": "From JSON"})
    assert api.get(f"/teams/{team}/export").text.startswith("# Ours\nname: From JSON\n")


@pytest.mark.parametrize(
    ("query", "count"), [("ОТДЕЛ équipe", 1), ('"équipe une"', 1), ('"une équipe"', 0), ("équipe autre", 0), (" ", 2)]
)
def test_the_api_and_the_page_find_the_same_teams(api, client, owner, query, count):
    api.team(TEAM.replace("Pair", "Équipe une\ndescription: Наш отдел"))
    api.team()
    client.force_login(owner)
    assert api.get("/teams", {"q": query}).json()["count"] == count
    assert len(client.get("/teams/", {"q": query}).context["teams"]) == count


def test_a_version_is_made_only_of_the_revision_that_was_read(api):
    team = api.team()
    api.put(f"/teams/{team}/draft?revision=1", TEAM.replace("Pair", "Duo"))
    assert error(api.post(f"/teams/{team}/versions", {"publish": True, "revision": 1})) == (409, "conflict")
    assert api.post(f"/teams/{team}/versions", {"publish": True, "revision": 2}).json()["number"] == 2


def test_a_team_is_exported_in_the_format_asked_for_and_in_no_other(api):
    team = api.client.post("/api/v1/teams", TEAM, content_type="application/yaml").json()["id"]
    assert api.get(f"/teams/{team}/export", {"format": "json"}).json() == teamfile.load(TEAM)
    assert api.get(f"/teams/{team}/export", {"format": "svg"})["Content-Type"].startswith("image/svg+xml")
    refused = api.get(f"/teams/{team}/export", {"format": "python"})
    assert refused.status_code in (400, 422)
    assert "mmd" in refused.json()["error"]["message"]
