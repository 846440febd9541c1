import json
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from designer.actions import create_team
from designer.models import Team
from runs.actions import start_run
from runs.models import Lease, Run, Spend
from runs.review import actions as review
from runs.traces import actions
from runs.traces.models import SpanBatch
from runs.worker.local import LocalWorker
from swarmstudio.engine import lint
from swarmstudio.errors import Refused
from tests.runs.traces.conftest import Sender
from tests.runs.traces.spans import (
    OUTPUT,
    PATH,
    SWARMS,
    TASK,
    agent,
    chat,
    flatten,
    request,
    tool,
    with_attributes,
    with_events,
)
from tests.support.model_server import Say, call, handoff
from tests.support.waiting import wait_for
from tests.whole.access.walking import table

pytestmark = pytest.mark.slow

OURS = {"name": "Ours", "nodes": {"a": {"prompt": "Answer."}}}
PROTOBUF = {"Content-Type": "application/x-protobuf"}


@pytest.fixture
def run(program):
    program.send(flatten(with_attributes()))
    return Run.objects.get()


def test_an_observed_run_is_listed_searched_reviewed_compared_and_counted(program, run, owner, client):
    program.send(flatten(with_attributes("Do you sell teapots?")))
    other = Run.objects.exclude(id=run.id).get()
    for query in ("q=kettle", f"metadata=trace_id%3D{run.metadata['trace_id']}"):
        assert [found["id"] for found in program.get(f"/runs?{query}")["items"]] == [str(run.id)]
    for query in ("source=trace", "agent=stock", "model=house-model", f"team={run.team_id}"):
        assert len(program.get(f"/runs?{query}")["items"]) == 2
    assert program.get(f"/teams/{run.team_id}")["observed"]

    client.force_login(owner)
    for path, shown in {
        "/teams/": "Observed",
        f"/runs/?team={run.team_id}": "Do you sell teapots?",
        "/review/queue/": "shop",
        f"/teams/{run.team_id}/insights/": "delivery",
        f"/runs/{run.id}/compare/?with={other.id}": OUTPUT,
        f"/runs/{run.id}/export.svg": "delivery",
    }.items():
        assert shown in client.get(path, follow=True).text, path


def test_an_observed_run_goes_with_its_spans_at_the_end_of_the_retention_period(run, staff):
    review.set_retention(staff, 1)
    review.delete_expired(10)
    assert not Run.objects.exists() and not SpanBatch.objects.exists()


def test_observed_runs_take_no_worker_no_room_and_nothing_of_a_cap(program, owner, settings):
    settings.MAX_UNFINISHED_RUNS = 1
    program.send(flatten(agent("a", 0, 2, chat(0, 1, "Dear.", **{"llm.cost.total": 50})))[:1])
    assert Run.objects.values_list("status", "cost").get() == ("running", 50)
    assert not Lease.objects.exists() and not Spend.objects.exists()
    assert start_run(owner, create_team(owner, OURS, publish=True).published, "Go.", model="dry-run").status == "queued"


def test_no_route_changes_an_observed_team_or_acts_on_its_run(program, run, owner, client):
    client.force_login(owner)
    ids = {"team": run.team_id, "run": run.id}
    allowed = re.compile(r"/(un)?delete/$|/reviews?/?$|/make-team/$|^/(admin|memory|review)/")
    before = list(Team.objects.values()), list(Run.objects.values())
    answers = {}
    for row in table():
        named = set(re.findall(r"{(\w+)}", row.path))
        if row.method in ("POST", "PUT", "PATCH") and named and named <= ids.keys() and not allowed.search(row.path):
            sender = program.client if row.for_programs else client
            response = sender.generic(row.method, row.path.format(**ids), "{}", "application/json")
            answers[str(row)] = response.status_code
    assert len(answers) > 30
    assert {row: status for row, status in answers.items() if not 400 <= status < 500} == {}
    for path, body in [
        ("/api/v1/runs", {"team": str(run.team_id), "task": "Go.", "version": 1}),
        (f"/api/v1/runs/{run.id}/cancel", {}),
        (f"/api/v1/runs/{run.id}/fork", {"turn": 1}),
    ]:
        response = program.client.post(path, body, "application/json")
        assert (response.status_code, response.json()["error"]["code"]) == (409, "observed"), path
    assert program.client.get("/v1/models").json()["data"] == []
    assert (list(Team.objects.values()), list(Run.objects.values())) == before


def test_an_admin_cannot_fork_an_observed_run_either(run, staff):
    response = Sender(staff).client.post(f"/api/v1/runs/{run.id}/fork", {"turn": 1}, "application/json")
    assert response.status_code == 409


@pytest.mark.parametrize("swarm", SWARMS)
def test_a_team_made_of_it_has_its_agents_prompts_tools_handoffs_and_cases(program, owner, swarm):
    program.send(flatten(swarm()))
    team, cases = actions.make_team(Team.objects.get(), owner)
    looking = {"tools": ["look_up"]}
    assert team.document == {
        "name": "shop",
        "entry": "desk",
        "nodes": {name: {"prompt": f"You are {name}."} | (looking if name != "desk" else {}) for name in PATH},
        "edges": [{"from": "desk", "to": "stock"}, {"from": "stock", "to": "delivery"}],
        "tools": {
            "look_up": {
                "kind": "fixed",
                "description": "look up",
                "parameters": {"type": "object", "properties": {"item": {"type": "string"}}},
                "reply": "{item}: found",
            }
        },
    }
    case = team.cases.get().case
    assert (cases, case.task, case.required_agents, case.tools_called) == (1, TASK, PATH, ["look_up"])
    assert (team.observed, team.published) == (False, None)


def test_a_team_made_of_it_runs_as_the_program_did(transactional_db, program, owner, model_server):
    asking = tool("consult", 2, 4, {}, "No.", agent("lawyer", 2, 4, chat(2, 3, "No.")))
    boss = agent(
        "boss",
        0,
        9,
        chat(0, 1),
        asking,
        tool("sign", 5, 6, {"at": 4}, "Signed."),
        chat(6, 7, calls=[("1", "transfer_to_clerk", {})]),
        agent("clerk", 7, 9, chat(7, 8, "Filed.")),
    )
    program.send(flatten(boss))
    observed = Run.objects.get()
    team, _ = actions.make_team(observed.team, owner)
    assert not lint.errors(lint.check(team.document))

    model_server.script(
        Say(call("ask_lawyer", task="May we?")), "No.", Say(call("sign", at=4)), Say(handoff("clerk")), "Filed."
    )
    with LocalWorker() as worker:
        ours = start_run(
            owner, create_team(owner, team.document, publish=True).published, TASK, model=model_server.connect()
        )
        worker.wait()
    ours.refresh_from_db()
    assert (
        (ours.node_history, ours.output)
        == (observed.node_history, observed.output)
        == (["boss", "lawyer", "boss", "clerk"], "Filed.")
    )


def test_a_team_cannot_be_made_before_a_run_has_ended(program, owner):
    program.send(flatten(with_attributes())[:2])
    with pytest.raises(Refused, match="nothing to make a team of"):
        actions.make_team(Team.objects.get(), owner)


def test_a_studio_that_exports_to_itself_shows_each_run_once_more_and_stops_there(make_studio, owner):
    studio = make_studio(start=False)
    api = studio.api(owner)
    studio.env |= {
        "OTEL_EXPORTER_OTLP_ENDPOINT": studio.url,
        "OTEL_EXPORTER_OTLP_HEADERS": f"Authorization={api.headers['Authorization'].replace(' ', '%20')}",
        "OTEL_BSP_SCHEDULE_DELAY": "50",
        "NO_PROXY": "127.0.0.1",
    }
    studio.start()
    team = api.post("/api/v1/teams", json=OURS).json()["id"]
    for count in (1, 2):
        api.post("/api/v1/runs", json={"team": team, "task": "Go.", "model": "dry-run"})
        wait_for(lambda n=count: Run.objects.filter(source="trace", status="completed").count() >= n, "its trace")
    # Spans are sent in order, so a trace of the first trace would have come by now.
    assert sorted(Run.objects.values_list("source", "node_history")) == [*[("api", ["a"])] * 2, *[("trace", ["a"])] * 2]


def test_spans_sent_all_at_once_give_whole_runs_and_a_restored_backup_reads_on(make_studio, owner):
    studio, elsewhere = make_studio(), make_studio(fresh=True, start=False)
    api = studio.api(owner)
    *spans, last_root = [span for swarm in SWARMS for span in flatten(swarm())]

    def send(span, api=api):
        assert api.post("/v1/traces", content=request([span]), headers=PROTOBUF).status_code == 200

    with ThreadPoolExecutor(6) as senders:
        list(senders.map(send, random.Random(1).sample(spans, len(spans))))
    found = sorted(Run.objects.values_list("status", "node_history", "model_calls"))
    assert found == [("completed", PATH, 5), ("completed", PATH, 5), ("running", PATH, 5)]

    assert studio.command("backup", backup := studio.folder / "backup.gz").returncode == 0
    assert elsewhere.command("restore", backup).returncode == 0
    send(last_root, restored := elsewhere.start().api("owner"))
    runs = restored.get("/api/v1/runs?source=trace").json()["items"]
    assert [(run["status"], run["output"]) for run in runs] == [("completed", OUTPUT)] * 3


def test_a_user_sets_up_watches_a_run_fill_in_and_makes_a_team(studio, owner, page, check_accessibility):
    studio.log_in(page, owner, "/teams/")
    page.get_by_role("link", name="Watch a program").click()
    page.get_by_role("button", name="Fill in a new token").click()
    expect(page.locator("#variables")).to_contain_text("Bearer%20swarm_")
    variables = dict(re.findall(r"export (\w+)=(\S+)", page.locator("#variables").inner_text()))
    assert variables["OTEL_EXPORTER_OTLP_ENDPOINT"] == studio.url
    name, _, value = variables["OTEL_EXPORTER_OTLP_HEADERS"].replace("%20", " ").partition("=")
    api = studio.api(owner)

    def send(spans):
        assert api.post("/v1/traces", content=request(spans), headers=PROTOBUF | {name: value}).status_code == 200

    spans = flatten(with_events())
    send(spans[:2])
    expect(page.get_by_role("link", name="shop")).to_be_visible()
    check_accessibility(page)
    page.get_by_role("link", name="shop").click()
    page.get_by_role("link", name=TASK).click()
    status, topology = page.locator(".run-status"), page.get_by_role("region", name="Topology")
    expect(status).to_have_text("Running")
    expect(topology).to_contain_text("unnamed agent")
    expect(page.get_by_role("button", name="Stop")).to_have_count(0)

    run = Run.objects.get()
    with connect(f"{studio.ws_url}/ws/runs/{run.id}", additional_headers={name: value}, proxy=None) as socket:
        send([*spans[2:4], spans[-1]])
        expect(status).to_have_text("Completed")
        told = [event for frame in socket for event in json.loads(frame)["events"]]
    assert [event["seq"] for event in told] == list(range(1, len(told) + 1)) and told[-1]["type"] == "run_ended"
    expect(topology).not_to_contain_text("unnamed agent")

    send(spans[4:-1])  # after the root, so a run that has ended is corrected
    expect(topology).to_contain_text("delivery")
    expect(page.get_by_role("region", name="Details")).to_contain_text(OUTPUT)
    expect(page.get_by_role("button", name=re.compile("Fork|Run it again|Send|Make a case"))).to_have_count(0)
    check_accessibility(page)

    page.get_by_role("link", name="shop").click()
    expect(page.get_by_role("navigation", name="Team").get_by_role("link")).to_have_text(
        ["Overview", "Runs", "Insights"]
    )
    check_accessibility(page)
    page.get_by_role("button", name="Make a team of it").click()
    expect(page.get_by_text("Made a draft, and 1 case from its runs.")).to_be_visible()
    expect(page.get_by_role("link", name="Design")).to_be_visible()
