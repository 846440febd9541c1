import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from designer.actions import create_team
from runs.models import Run
from swarmstudio.engine import teamfile
from tests.runs.api.conftest import TEAM

AWKWARD = 'It\'s "$(a)" <b>topic</b>'


def test_every_example_runs_as_it_is_copied(studio, page, owner, check_accessibility):
    document = teamfile.load(TEAM) | {"inputs": {"topic": AWKWARD}}
    team = create_team(owner, document, publish=True)
    (studio.folder / "team.yaml").write_text(teamfile.dump(document))
    studio.log_in(page, owner, f"/teams/{team.id}/use/")
    check_accessibility(page)
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = studio.env | {"SWARMSTUDIO_TOKEN": studio.token(owner), "PATH": path}
    python, shell = [sys.executable, "-c"], [shutil.which("bash"), "-c"]
    for key, program in (("openai", python), ("python", python), ("curl", shell), ("command", shell)):
        code = page.locator(f"#example-{key}").text_content()
        code = code.replace("swarmstudio run", f"{' '.join(studio.program)} run")
        done = subprocess.run([*program, code], cwd=studio.folder, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
    in_process = [*python, page.locator("#example-sdk").text_content()]
    assert subprocess.check_output(in_process, cwd=studio.folder, env=env, text=True).startswith("completed\n")
    assert [json.loads(run.events.get(seq=1).body)["inputs"] for run in Run.objects.all()] == [{"topic": AWKWARD}] * 4


def test_the_reference_lists_every_route(studio, page, owner, check_accessibility):
    studio.log_in(page, owner, "/api/docs/")
    paths = studio.api(owner).get("/api/v1/openapi.json").json()["paths"]
    assert page.locator(".route").count() == sum(map(len, paths.values()))
    check_accessibility(page)
