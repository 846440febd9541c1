"""A studio with one of everything, all of it the owner's. Every text in it carries markup and a word to find it by."""

import io
import json
from dataclasses import dataclass
from urllib.parse import quote

from axes.models import AccessAttempt
from django.contrib.auth.models import User
from rich.console import Console

from designer import actions as teams
from designer.connections.models import Connection, Pull
from designer.documents import actions as documents
from designer.toolshed import actions as toolshed
from designer.toolshed import consent
from designer.toolshed.models import McpServer
from runs.access import Guest
from runs.actions import cancel_run, start_run, start_team_run
from runs.chat.actions import give_thumb, set_chat
from runs.evals import actions as evals
from runs.evals.cases.case import Case
from runs.evals.reports import terminal
from runs.evals.running.plan import Plan
from runs.guests import tokens as guest_tokens
from runs.notifications import actions as notifications
from runs.notifications.models import Channel
from runs.review.actions import review_run
from runs.store import files
from runs.traces import actions as traces
from runs.triggers import actions as triggers
from runs.worker.local import LocalWorker
from swarmstudio import vault
from swarmstudio.accounts import links, tokens
from swarmstudio.accounts.models import AuditEntry, Link
from tests.conftest import PASSWORD
from tests.designer.documents.library import collection_of
from tests.runs.traces import spans
from tests.support.model_server import Fail, Say, call

KEY = "sk-planted0connection0key"
SECRET = "planted0secret0value"
TEAMS_SECRET = "planted0team0value"
CREDENTIAL = "planted0mcp0credential"

# Ways out of an attribute, of an element that holds raw text, and into Markdown. A node's name can have no slash.
TAG = "'\"><img data-planted src=x>"
MARKUP = f"{TAG}</textarea></title></script>{TAG} ![chart](/planted.png)"

# Who may read a text is told by its first word.
OF_THE_TEAM, OF_A_RUN, OF_THE_OWNER, OF_STAFF = "teamword", "runword", "ownerword", "staffword"
OF_A_GUEST = "guestword"
GUEST = f"{OF_A_GUEST}{TAG}"
DESK, CLERK, SIGN_OFF = (f"{name}{TAG}" for name in ("desk", "clerk", "sign"))
TEAM_TEXT, RUN_TEXT, STAFF_TEXT = (f"{word} {MARKUP}" for word in (OF_THE_TEAM, OF_A_RUN, OF_STAFF))
INPUTS = {"topic": RUN_TEXT}


def document(website, prompt="You greet."):
    parameters = {"type": "object", "properties": {"what": {"type": "string", "description": TEAM_TEXT}}}
    about = {"description": TEAM_TEXT, "parameters": parameters}
    orders = {"kind": "http", "url": website.url("/orders", "127.0.0.1"), "headers": {"X-Key": "{secret.KEY}"}}
    return {
        "name": TEAM_TEXT,
        "description": TEAM_TEXT,
        "inputs": {"topic": TEAM_TEXT},
        "nodes": {
            DESK: {
                "description": TEAM_TEXT,
                "prompt": f"{prompt} {{topic}} {TEAM_TEXT}",
                "tools": ["orders", "remember"],
            },
            CLERK: {"description": TEAM_TEXT, "prompt": f"You file. {TEAM_TEXT}", "tools": ["ask_user"]},
            SIGN_OFF: {"kind": "human", "prompt": TEAM_TEXT, "choices": [TEAM_TEXT, "No"]},
        },
        "edges": [
            {"from": DESK, "to": CLERK, "when": TEAM_TEXT},
            {"from": CLERK, "to": SIGN_OFF, "kind": "flow", "if": {"contains": f"sign {TAG}"}},
            {"from": CLERK, "to": "END", "kind": "flow", "if": "otherwise"},
        ],
        "tools": {"orders": orders | about},
    }


def answer(seen):
    """A model that repeats its own key wherever it can. The task says how the run ends."""
    text = f"{OF_A_GUEST} {MARKUP}" if OF_A_GUEST in seen.text else RUN_TEXT
    said = f"{text} {KEY}"
    if "You file." in seen.system:
        if "please fail" in seen.text:
            return Fail(400, said)
        return f"sign {TAG} {said}" if "please wait" in seen.text else said
    if seen.messages[-1]["role"] == "tool":
        return Say(said, call(next(name for name in seen.tools if name.startswith("transfer")), message=said))
    fact = call("remember", key=text, value=said, scope="user")
    return Say(said, call("orders", what=said), fact, reasoning=said)


@dataclass
class World:
    users: dict
    tokens: dict
    ids: dict  # what the table's addresses and bodies are filled in with

    @property
    def credentials(self):
        return [KEY, SECRET, TEAMS_SECRET, CREDENTIAL, *self.tokens.values()]


def build(model_server, website):
    names = ("stranger", "viewer", "editor", "owner", "colleague")
    users = {name: User.objects.create_user(name, password=PASSWORD) for name in names}
    users["staff"] = User.objects.create_superuser("staff", password=PASSWORD)
    owner, staff = users["owner"], users["staff"]
    issued = {name: tokens.issue(user, f"{name}word {TAG}") for name, user in users.items()}
    ids = _setup(model_server, website, owner, staff)
    team = _team(website, owner)
    ids |= _runs(team, staff) | {
        "team": team.id,
        "version": team.published_id,
        "unrun_version": team.versions.get(number=2).id,
        "colleagues_run": _colleagues_run(users["colleague"]).id,
        "aside": team.set_aside.get().key,
        "deleted": _deleted_team(website, owner).id,
        "viewer": users["viewer"].id,
        "colleague": users["colleague"].id,
        "token": owner.tokens.get().id,
    }
    ids |= _guests_runs(team, website) | _collections(team)
    issued["team_token"], stored = guest_tokens.issue_team_token(team, owner, f"{OF_THE_OWNER} {TAG}")
    ids["team_token"] = stored.id
    for name, its_team in (("guest", team), ("strangers_guest", _plain_team(users["stranger"]))):
        issued[name] = guest_tokens.issue_guest_token(its_team, its_team.owner, GUEST, {"topic": GUEST})[0]
        ids[name.replace("guest", "chat")] = set_chat(its_team, its_team.owner, enabled=True).key
    ids |= _unattended(team, website) | _observed(owner)
    return World(users, issued, ids)


def _setup(model_server, website, owner, staff):
    model_server.key = KEY
    model_server.models.append(f"listed{TAG}")
    model_server.answer(answer)
    model_server.connect(price=(1, 2), default=True)
    model_server.connect("local", provider="ollama", price=(1, 2))
    website.serve("/orders", lambda received: f"{_who_reads(received)} {MARKUP} {received.headers['X-Key']}")
    server = McpServer(name=f"{OF_STAFF}{TAG}", address=f"/no/such/program {OF_STAFF}")
    pull = Pull.objects.create(connection=Connection.objects.get(name="local"), model=TAG, problem=STAFF_TEXT)
    return {
        "welcome": links.invite(staff, f"{OF_STAFF} {TAG}", admin=False).split("/")[2],
        "invitation": Link.objects.get().id,
        "secret": toolshed.save_secret(owner, "KEY", f"127.0.0.1:{website.port}", SECRET).id,
        "server": toolshed.save_server(server, {"TOKEN": CREDENTIAL}).id,
        "host": toolshed.allow_host(f"127.0.0.1:{website.port}", STAFF_TEXT).id,
        "pull": pull.id,
        "price": pull.connection.prices.get().id,
        "attempt": AccessAttempt.objects.create(username=STAFF_TEXT, failures_since_start=1).id,
        "model_url": model_server.url,
    }


def _who_reads(received):
    return OF_A_GUEST if received.headers["X-Key"] == TEAMS_SECRET else OF_A_RUN


def _team(website, owner):
    """Version 1 is published, version 2 is not, and the draft is neither."""
    team = teams.create_team(owner, document(website), publish=True)
    teams.name_version(team.published, f"{OF_THE_TEAM} {TAG}")
    second = document(website, "You wave.")
    second["tools"]["orders"]["method"] = "POST"
    teams.freeze(team, owner, second)
    team.set_aside.create(author=owner, document=json.dumps(document(website, "You bow.")))
    teams.save_draft(team, owner, document(website, "You nod."), team.revision)
    teams.share(team, owner, "viewer")
    teams.share(team, owner, "editor", can_edit=True)
    consent.agree(owner, team.published)
    return team


def _unattended(team, website):
    owner, text = team.owner, f"{OF_THE_OWNER} {TAG}"
    yearly = {"name": text, "cron": "0 0 29 2 *", "task": "Go.", "inputs": {"topic": TEAM_TEXT}}
    address = vault.seal(f"json://127.0.0.1:{website.port}/told")
    channel = Channel.objects.create(name=f"Desk {TAG}", service="JSON", sealed=address)
    webhook = notifications.add_webhook(team, owner, website.url(f"/{text}", "127.0.0.1"), ["run.failed"], "")[0]
    return {
        "schedule": triggers.add(team, owner, "schedule", yearly)[0].id,
        "hook": triggers.add(team, owner, "webhook", {"task": text, "paused": True})[0].id,
        "channel": channel.id,
        "webhook": webhook.id,
        "delivery": webhook.deliveries.create(event="test", status="failed", problem=text).id,
    }


def _observed(owner):
    named = spans.agent(f"{OF_A_RUN}{TAG}", 0, 2, spans.chat(0, 1, RUN_TEXT), spans.tool(TAG, 1, 2, {}, RUN_TEXT))
    body = spans.request(spans.flatten(spans.workflow(0, 2, named, task=RUN_TEXT)), f"{OF_THE_OWNER} {TAG}")
    traces.receive(owner, body, "application/x-protobuf", gzipped=False)
    run = owner.runs.get(source="trace")
    return {"observed": run.team_id, "observed_run": run.id}


def _deleted_team(website, owner):
    team = teams.create_team(owner, document(website) | {"name": f"{OF_THE_OWNER} {MARKUP}"}, publish=True)
    teams.share(team, owner, "editor", can_edit=True)
    teams.delete_team(team, owner)
    return team


def _plain_team(user):
    return teams.create_team(user, {"name": "Other", "nodes": {"a": {"prompt": "You are a."}}}, publish=True)


def _collections(team):
    """The first is shared as the team is, and attached to it."""
    collection = collection_of(team.owner, {f"{OF_THE_TEAM}{TAG}.md": TEAM_TEXT}, f"{OF_THE_TEAM}{TAG}")
    documents.share(collection, team.owner, "viewer")
    documents.share(collection, team.owner, "editor", can_edit=True)
    documents.attach(collection, team.owner, team)
    return {
        "collection": collection.id,
        "document": collection.documents.get().id,
        "label": collection.documents.get().passages.get().label,
        "own_collection": collection_of(team.owner, {}, f"{OF_THE_OWNER}{TAG}").id,
    }


def _guests_runs(team, website):
    team.addresses.create(name="crm", url="https://crm.test")
    toolshed.save_team_secret(team, "KEY", f"127.0.0.1:{website.port}", TEAMS_SECRET)
    guest, labels = Guest(team, GUEST, {"topic": GUEST}), {"source": "api", "metadata": {GUEST: GUEST}}
    with LocalWorker() as worker:
        run, waiting = (start_team_run(guest, f"{GUEST} please {how}", **labels) for how in ("end", "wait"))
        worker.wait()
    team.runs.filter(id=run.id).update(source="chat")
    give_thumb(guest, run.id, False, f"{OF_A_GUEST} {MARKUP}")
    return {"guest": quote(GUEST), "guests_run": run.id, "guests_waiting": waiting.id, "guests_thread": run.thread_id}


def _colleagues_run(colleague):
    return cancel_run(start_run(colleague, _plain_team(colleague).published, "Go.", background=True), colleague)


def _runs(team, staff):
    owner, version = team.owner, team.published
    case = Case(name=TEAM_TEXT, task=TEAM_TEXT, inputs={"topic": TEAM_TEXT}, keywords=[f"absent {TAG}"])
    case = case.model_copy(update={"route": f"{DESK} -> {DESK}"})
    saved, plan = evals.add_case(team, case), Plan([case], [version], real_tools=True)
    with LocalWorker() as worker:
        run, waiting, failed = (
            start_run(owner, version, f"{RUN_TEXT} please {how}", inputs=INPUTS) for how in ("end", "wait", "fail")
        )
        evaluation = evals.start_eval(owner, plan, here=True)
        terminal.carry_out(evaluation, Console(file=io.StringIO()))
        worker.wait()
    for each in (run, waiting, failed):
        each.refresh_from_db()
    assert (run.status, waiting.status, failed.status) == ("completed", "waiting", "failed"), run.message
    return {
        "run": run.id,
        "file": files.make(run, files.NewFile(f"{OF_A_RUN}{TAG}.txt", OF_A_RUN.encode())).key,
        "waiting": waiting.id,
        "failed": failed.id,
        "question": waiting.pending[0]["id"],
        "thread": run.thread_id,
        "call": run.events.filter(type="model_called").earliest("seq").seq,
        "event": run.events.earliest("seq").id,
        "fact": owner.memories.filter(thread=None).earliest("id").id,
        "eval_thread": owner.memories.exclude(thread=None).get().thread_id,
        "review": review_run(run, staff, "bad", STAFF_TEXT).id,
        "entry": AuditEntry.objects.latest("id").id,
        "case": saved.id,
        **_routing(failed, saved),
        "eval": evaluation.id,
        "column": evaluation.columns.get().id,
        "unfinished_eval": evals.start_eval(owner, plan, here=True).id,
    }


def _routing(run, saved):
    team, owner = run.team, run.owner
    made = team.corrections.create(run=run, turn=1, agent=DESK, next=DESK, example=TEAM_TEXT, author=owner)
    test = team.route_tests.create(owner=owner, version=team.published, baseline=team.versions.get(number=2))
    test.results.create(case=saved, is_baseline=False, agent=DESK, expected=DESK, done=True, got=CLERK, by="model")
    change = json.dumps({"description": RUN_TEXT})
    return {
        "correction": made.id,
        "removed": team.removed_examples.create(route=TEAM_TEXT, versions=[1]).id,
        "route_test": test.id,
        "proposal": team.proposals.create(owner=owner, model="mock/test-model", status="ready", written=change).id,
    }
