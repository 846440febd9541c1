import json
from xml.etree import ElementTree

import pytest

from designer.actions import create_team, delete_team, save_draft, share
from runs.models import Memory, Run
from runs.store import log
from tests.runs.inspector.teams import desk, passing, swarm, team, trip
from tests.support.model_server import Fail, Say, call, handoff

PAGES = ["", "calls/4/", "output/", "events/", "events/1/", "fork/?turn=1", "compare/"]
PAGES += [f"export.{suffix}" for suffix in ("md", "json", "mmd", "svg")]


@pytest.fixture
def client(client, owner):
    client.force_login(owner)
    return client


def send(client, url, **body):
    return client.post(url, body, content_type="application/json")


def test_a_run_is_open_to_its_owner_and_staff_and_to_nobody_else(played, client, owner, staff, stranger):
    url = played(desk(), *trip()).get_absolute_url()
    for user, status in ((owner, 200), (staff, 200), (stranger, 404)):
        client.force_login(user)
        assert {page: client.get(url + page).status_code for page in PAGES} == dict.fromkeys(PAGES, status)
    assert send(client, url + "fork/", turn=1).status_code == 404


def test_a_run_still_opens_after_its_team_is_deleted(played, client, owner):
    run = played(desk(), *trip())
    delete_team(run.team, owner)
    page = client.get(run.get_absolute_url()).context["page"]
    assert (page["teamUrl"], page["mayFork"], len(page["shapes"])) == (None, False, 3)


@pytest.mark.parametrize(
    ("provider", "tools"),
    [("openai", True), ("openai", False), ("ollama", True), ("ollama", False), ("azure", True), ("anthropic", True)],
)
def test_what_it_saw_is_what_the_server_received(played, model, client, provider, tools):
    model.tools = tools
    replies = [
        Say("Hello.", handoff("flight")),
        Fail(503, headers={"Retry-After": "0"}),
        Say(call("book", flight="Ü1")),
        "Booked.",
    ]
    run = played(desk(), *replies, model=model.connect("other", provider))
    seqs = [event.seq for event in log.read(run.id) if event.type == "model_called"]
    calls = [client.get(f"/runs/{run.id}/calls/{seq}/").json() for seq in seqs]
    assert [json.loads(found["exact"]) for found in calls] == [seen.body for seen in model.requests]
    shown = ["\n".join(message["text"] for message in found["request"]["messages"]) for found in calls]
    assert shown == [seen.text for seen in model.requests]
    assert [found["reply"]["type"] for found in calls] == ["model_replied", "model_failed", *["model_replied"] * 2]
    assert calls[-1]["reply"]["text"] == "Booked."


def test_a_bad_address_is_refused_with_its_cause(played, client):
    url = played(team("a"), "Done.").get_absolute_url()
    for page in ("calls/1/", f"calls/{10**30}/", f"events/{10**30}/", "fork/?turn=9", "export.pdf", "compare/?with=x"):
        assert client.get(url + page).status_code == 404, page
    refused = client.get(url + "output/?at=0", headers={"Accept": "application/json"})
    assert refused.json()["error"]["message"] == "`at` is a whole number, counted from 1."
    assert "no turn 9" in send(client, url + "fork/", turn=9).json()["error"]["message"]
    assert send(client, url + "fork/", turn="x").json()["error"]["message"].startswith("turn:")


def test_exports_hold_the_output_the_whole_run_and_the_edges_taken(played, client):
    run = played(desk(), *trip(), task='Plan "my" trip\r\nto 北京')
    files = {suffix: client.get(f"/runs/{run.id}/export.{suffix}") for suffix in ("md", "json", "mmd", "svg")}
    assert files["md"].text == "Stay at the Harbour."
    assert files["md"]["Content-Disposition"].endswith("plan-my-trip-to-%E5%8C%97%E4%BA%AC.md")
    whole = files["json"].json()
    assert (whole["run"]["node_history"], whole["team"]) == (run.node_history, desk())
    assert whole["events"] == [json.loads(line) for line in log.lines(run.id)]
    assert files["mmd"].text.startswith("flowchart")
    assert '"3"' in files["mmd"].text
    assert {"general", "1 turn", "2", "3"} <= set(ElementTree.fromstring(files["svg"].text).itertext())


def test_compare_aligns_the_paths_and_names_where_they_part(played, client, stranger, run_now):
    left = played(swarm("a", "b", "c", "d"), *passing("b", "c", "d"))
    changed = swarm("a", "b", "c", "d")
    changed["nodes"]["b"]["prompt"] = "Skip c."
    right = played(changed, *passing("b", "d"))
    found = client.get(f"/runs/{left.id}/compare/", {"with": f"http://testserver/runs/{right.id}/?turn=1"})
    comparison = found.context["comparison"]
    assert (comparison.parting, comparison.first_difference) == (3, 2)
    aligned = [tuple(entry and entry.node for entry in pair.entries) for pair in comparison.pairs]
    assert aligned == [("a", "a"), ("b", "b"), ("c", None), ("d", "d")]
    assert [change.where for change in comparison.team_changes] == [("b", "prompt")]
    assert "<ins>Skip" in found.text
    others = run_now(stranger, team("a"), model="dry-run")
    assert client.get(f"/runs/{left.id}/compare/?with={others.id}").status_code == 404


def test_an_editor_runs_the_draft_and_a_viewer_the_published_version(client, owner, teammate, stranger):
    made = create_team(owner, team("old"), publish=True)
    save_draft(made, owner, team("new"), made.revision)
    share(made, owner, teammate.username)
    url = f"/teams/{made.id}/run/"
    for user, node in ((owner, "new"), (teammate, "old")):
        client.force_login(user)
        answer = send(client, url, task="Go.")
        assert answer.status_code == 201
        assert list(Run.objects.get(id=answer.json()["id"]).version.spec.nodes) == [node]
    client.force_login(stranger)
    assert (client.get(url).status_code, send(client, url, task="Go.").status_code) == (404, 404)


def test_the_run_form_asks_for_inputs_and_keeps_what_was_typed(client, owner):
    url = f"/teams/{create_team(owner, team('a', inputs={'topic': '<b>What</b>'})).id}/run/"
    assert "&lt;b&gt;What" in client.get(url).text
    typed = {"task": "A long task.", "input.topic": "Bees"}
    refused = client.post(url, typed | {"model": "nowhere/model"})
    assert refused.status_code == 400
    assert all(text in refused.text for text in ("A long task.", "Bees", "nowhere"))
    assert client.post(url, typed).url == Run.objects.get().get_absolute_url()
    assert log.read(Run.objects.get().id)[0].inputs == {"topic": "Bees"}


def test_needs_you_lists_and_counts_only_ones_own_questions(played, client, staff):
    asking = [Say(handoff("flight")), Say(call("ask_user", question="Which day?"))]
    played(desk(), *asking)
    played(desk(), *asking, source="eval")
    played(desk(), "No question.")
    mine = client.get("/needs-you/")
    assert (mine.text.count("Which day?"), mine.context["needs_you"]()) == (1, 1)
    client.force_login(staff)
    assert "Nothing needs you" in client.get("/needs-you/").text


@pytest.mark.parametrize(("what", "left"), [("fact", ["diet"]), ("thread", ["diet"]), ("team", [])])
def test_only_its_user_sees_and_deletes_memory(played, client, owner, staff, what, left):
    facts = call("remember", key="seat", value="window"), call("remember", key="diet", value="vegan", scope="user")
    run = played(desk(), Say(handoff("flight")), Say(*facts), "Noted.")
    places = {
        "fact": Memory.objects.get(key="seat").id,
        "thread": f"threads/{run.thread_id}",
        "team": f"teams/{run.team_id}",
    }
    url = f"/memory/{places[what]}/delete/"
    client.force_login(staff)
    assert "vegan" not in client.get("/memory/").text
    assert client.post(url).status_code == 404
    client.force_login(owner)
    assert "vegan" in client.get("/memory/").text
    client.post(url)
    assert list(Memory.objects.values_list("key", flat=True)) == left


def test_a_fork_on_the_draft_takes_ones_own_edit_and_not_a_colleagues_unseen_one(played, client, owner, teammate):
    run = played(desk(), *trip())
    url, seen = f"{run.get_absolute_url()}fork/", client.get(run.get_absolute_url()).context["page"]["revision"]
    share(run.team, owner, "teammate", can_edit=True)
    save_draft(run.team, owner, run.team.document | {"description": "Mine."}, seen)
    assert send(client, url, turn=1, draft=True, revision=seen).status_code == 201
    save_draft(run.team, teammate, run.team.document | {"description": "Half typ"}, run.team.revision)
    refused = send(client, url, turn=1, draft=True, revision=seen)
    assert (refused.status_code, run.forks.get().version.spec.description) == (409, "Mine.")
    assert "teammate changed this team" in refused.json()["error"]["message"]
