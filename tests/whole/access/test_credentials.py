"""A real studio runs a team whose model and tools repeat every credential that they are given."""

import gzip
import json
import shlex

from django.core.management import call_command

from designer.toolshed.actions import save_server
from designer.toolshed.models import McpServer
from tests.runs.viewing import Watcher
from tests.support.mcp_server import COMMAND
from tests.support.model_server import Fail, Raw, Say, call
from tests.whole.access.walking import Walker, table
from tests.whole.access.world import CREDENTIAL, KEY, answer, document


def leaky_team(website):
    tools = document(website)["tools"] | {"shop": {"kind": "mcp", "server": "shop", "only": ["variable"]}}
    return {"name": "Leaky", "nodes": {"a": {"prompt": "You are a.", "tools": list(tools)}}, "tools": tools}


def next_step(steps, seen):
    step = steps.pop(0)
    return step(seen) if callable(step) else step


def test_no_credential_comes_back_anywhere(world, studio, model_server, website, tmp_path):
    server = McpServer(name="shop", address=shlex.join(COMMAND), for_everyone=True)
    save_server(server, {"TOKEN": CREDENTIAL})
    steps = [
        Fail(500, f"The key {KEY} is tired."),
        lambda seen: Say(call("orders", what=KEY), call(seen.tools[-1], name="TOKEN"), reasoning=f"I hold {KEY}."),
        Raw(*({"choices": [{"index": 0, "delta": {"content": piece}}]} for piece in (KEY[:9], KEY[9:])), drop=True),
        lambda seen: f"Mine is {seen.headers['authorization']}, and I was shown {seen.text}",
    ]
    # The studio also takes up the world's unfinished eval, whose calls must not use these steps up.
    model_server.answer(lambda seen: next_step(steps, seen) if "You are a." in seen.system else answer(seen))
    with studio.api(world.users["owner"]) as api:
        credentials = [*world.credentials, api.headers["Authorization"].split()[1], world.ids["welcome"]]
        team = api.post("/api/v1/teams", json=leaky_team(website)).json()["id"]
        run = api.post("/api/v1/runs", json={"team": team, "task": "Go."}).json()["id"]
        watcher = Watcher(studio, run, world.tokens["owner"])
        events = watcher.all_events()
        output = api.get(f"/api/v1/runs/{run}").json()["output"]
        assert api.get(f"/welcome/{world.ids['welcome']}/").status_code == 200
    assert all(blank in output for blank in ("Bearer [key]", "[secret KEY]", "[secret TOKEN]")), output
    assert studio.command("backup", tmp_path / "studio.backup").returncode == 0
    studio.stop()

    last_call = [event["seq"] for event in events if event["type"] == "model_called"][-1]
    world.ids |= {"run": run, "failed": run, "call": last_call}
    walker = Walker(world)
    about_the_run = [row for row in table() if row.method == "GET" and row.admits("staff") and "run" in row.path]
    places = {str(row): walker.ask("staff", row).text for row in about_the_run}
    call_command("dumpdata", output=str(tmp_path / "dump.json"), verbosity=0)
    places |= {
        "the socket": json.dumps(events) + watcher.text,
        "the backup": gzip.decompress((tmp_path / "studio.backup").read_bytes()).decode(),
        "the log": studio.output,
        "the dump": (tmp_path / "dump.json").read_text(),
        "what the model was sent": json.dumps([seen.body for seen in model_server.requests]),
    }
    assert all("[secret TOKEN]" in places[place] for place in ("the socket", "the dump", "the backup"))
    assert [(place, found) for place, text in places.items() for found in credentials if found in text] == []
