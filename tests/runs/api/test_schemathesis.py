"""Requests generated from the OpenAPI document, against a running studio."""

import subprocess
import sys

import pytest

from tests.runs.api.conftest import ASKING
from tests.support.waiting import wait_for


@pytest.mark.timeout(900)
def test_no_request_gives_a_server_error_or_an_answer_that_is_not_as_documented(studio, staff):
    api = studio.api(staff)
    team = api.post("/api/v1/teams", content=ASKING).json()["id"]
    run = api.post("/api/v1/runs", json={"team": team, "task": "Hi"}).json()
    wait_for(lambda: api.get(f"/api/v1/runs/{run['id']}").json()["pending"], "the run to wait")
    # Real ids, so that the requests get past the 404 and into the routes.
    ids = {"team_id": team, "run_id": run["id"], "thread_id": run["thread"]}
    config = "".join(f'"path.{name}" = "{value}"\n' for name, value in ids.items())
    (studio.folder / "schemathesis.toml").write_text(f"[parameters]\n{config}")
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{studio.url}/api/v1/openapi.json"]
    command += ["--header", f"Authorization: {api.headers['Authorization']}", "--seed", "1", "--max-examples", "10"]
    command += ["--checks", "not_a_server_error,response_schema_conformance", "--phases", "coverage,fuzzing"]
    command += ["--suppress-health-check", "all"]
    for methods in (["--exclude-method", "DELETE"], ["--include-method", "DELETE"]):
        done = subprocess.run([*command, *methods], cwd=studio.folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout[-6000:] + done.stderr
    assert "Traceback" not in studio.output
