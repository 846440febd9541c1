"""`swarmstudio push`, from a machine with no data of the studio's, and going back in the browser."""

import yaml
from playwright.sync_api import expect

from designer.models import Team
from designer.toolshed.models import AllowedHost
from tests.support.model_server import Gate, Say
from tests.support.ports import free_port

FILE = """\
name: Desk
slug: desk
nodes:
  look: {kind: tool, tool: booking, arguments: {code: A1}}
  tell:
    prompt: PROMPT  # reviewed
edges: [{from: look, to: tell, kind: flow}]
tools:
  booking:
    kind: http
    url: "{address.crm}/bookings/{code}"
    parameters: {type: object, properties: {code: {type: string}}}
"""


def test_a_file_goes_from_git_to_production_and_back(make_studio, owner, model_server, website, page):
    studio, pipeline = make_studio(), make_studio(fresh=True, start=False)
    pipeline.env |= {"SWARMSTUDIO_URL": studio.url, "SWARMSTUDIO_TOKEN": studio.token(owner), "NO_PROXY": "127.0.0.1"}
    model_server.connect(default=True)
    model_server.answer(lambda seen: "Sorry." if "Be curt" in seen.system and "second" in str(seen.body) else "Booked.")
    AllowedHost.objects.create(host=f"127.0.0.1:{website.port}")
    cases = [{"task": f"The {which} booking.", "keywords": ["Booked"]} for which in ("first", "second")]
    (pipeline.folder / "cases.yaml").write_text(yaml.safe_dump(cases))
    gated = ("--cases", "cases.yaml", "--real-tools")

    def push(prompt, *options, exits=0):
        (pipeline.folder / "team.yaml").write_text(FILE.replace("PROMPT", prompt))
        done = pipeline.command("push", "team.yaml", *options)
        assert done.returncode == exits, done.stdout + done.stderr
        return done.stdout + done.stderr

    assert "address `crm`" in push("Be kind.", *gated, exits=2)
    studio.log_in(page, owner, "/teams/desk/use/")
    page.get_by_label("Address", exact=True).fill(f"http://127.0.0.1:{website.port}/staging/")
    page.get_by_role("button", name="Save address").click()
    expect(page.get_by_text("In this studio, crm is")).to_be_visible()

    assert "Published desk as v1" in push("Be kind.", *gated)
    assert {request.target for request in website.requests} == {"/staging/bookings/A1"}
    assert "Nothing changed" in push("Be kind.")
    refused = push("Be curt.", *gated, exits=1)
    assert "The second booking" in refused and "1 of 2 runs passed" in refused and "v1 stays published" in refused
    assert "Be kind." in Team.objects.get().draft
    assert "Published desk as v2" in push("Be curt.", *gated, "--min-pass-rate", "0.5")
    team = Team.objects.get()
    assert (team.versions.count(), team.cases.count(), "# reviewed" in team.typed) == (2, 0, True)
    assert not (pipeline.folder / "data" / "studio.sqlite3").exists()

    gate = Gate()
    model_server.answer(lambda seen: Say("Booked.", gate=gate))
    (pipeline.folder / "team.yaml").write_text(FILE.replace("PROMPT", "Be slow."))
    slow = pipeline.spawn("push", "team.yaml", *gated)
    gate.wait_for_caller()
    page.reload()
    page.get_by_role("button", name="Go back to v1").click()
    expect(page.get_by_text("Went back from v2 to v1")).to_be_visible()
    gate.release()
    assert (slow.wait(60), "v1 was published meanwhile" in slow.output) == (2, True)
    assert Team.objects.get().published.number == 1


def test_a_push_that_cannot_work_says_why(make_studio):
    pipeline = make_studio({"SWARMSTUDIO_TOKEN": "swarm_x", "NO_PROXY": "127.0.0.1"}, fresh=True, start=False)
    (pipeline.folder / "team.yaml").write_text(FILE)
    for options, url, said in [
        ((), "", "Set SWARMSTUDIO_URL"),
        ((), f"http://127.0.0.1:{free_port()}", "cannot be reached"),
        (("--min-pass-rate", "0.9"), "", "needs --cases"),
    ]:
        done = pipeline.command("push", "team.yaml", *options, env={"SWARMSTUDIO_URL": url})
        assert (done.returncode, said in done.stderr) == (2, True), done.stderr
