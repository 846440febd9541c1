import os
import re
import tempfile
import tomllib
from pathlib import Path

import httpx
import psycopg
import pytest
import redis

from tests.deployment.compose import Stack, configuration
from tests.support.studio import ROOT
from tests.support.waiting import wait_for

MANUAL = (ROOT / "docs/deploying.md").read_text()
TEAM = {
    "name": "Desk",
    "model": "dry-run",
    "nodes": {"general": {"prompt": "You route."}, "flight": {"prompt": "You book."}},
    "edges": [{"from": "general", "to": "flight", "when": "It is about flights."}],
}


@pytest.fixture
def stack():
    # Not tmp_path, whose parents PostgreSQL's own user may not enter.
    with tempfile.TemporaryDirectory(prefix="swarmstudio-stack-") as folder:
        Path(folder).chmod(0o755)
        services = Stack(Path(folder))
        try:
            yield services
        finally:
            services.down()


def test_only_the_web_server_is_published_and_only_on_loopback(tmp_path):
    services = configuration(tmp_path, "--profile", "ollama")["services"]
    published = {name: service["ports"][0]["host_ip"] for name, service in services.items() if "ports" in service}
    assert published == {"web": "127.0.0.1"}
    assert {name for name, service in services.items() if "healthcheck" not in service} == {"passwords", "migrate"}
    assert "ollama" not in configuration(tmp_path)["services"]


def test_settings_come_from_the_env_file(tmp_path):
    dotenv = "SWARMSTUDIO_PORT=9000\nSWARMSTUDIO_WORKERS=5\nOPENAI_API_KEY=given\n"
    dotenv += re.search(r"```ini\n(COMPOSE_PROFILES.*?)```", MANUAL, re.DOTALL)[1]
    services = configuration(tmp_path, dotenv=dotenv)["services"]
    environment = services["worker"]["environment"]
    assert (environment["OPENAI_API_KEY"], environment["OLLAMA_HOST"]) == ("given", "http://ollama:11434")
    assert (environment["SWARMSTUDIO_URL"], services["web"]["ports"][0]["published"]) == (
        "http://localhost:9000",
        "9000",
    )
    assert services["worker"]["deploy"]["replicas"] == 5
    assert "ollama" in services


def test_build_context_holds_all_that_the_package_is_made_of():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = set(project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"])
    assert needed <= set(re.findall("^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))


def test_services_carry_runs_from_an_empty_start_and_keep_them_over_a_restart(stack):
    assert not stack.is_healthy("web")
    assert f"http://localhost:{stack.ports['8000']}/" in stack.up("web").output
    token = stack.execute("web", "swarmstudio", "token", "owner").stdout.strip()
    api = httpx.Client(base_url=f"{stack.url}/api/v1", headers={"Authorization": f"Bearer {token}"}, trust_env=False)
    team = api.post("/teams", json=TEAM, timeout=60).json()["id"]
    runs = [api.post("/runs", json={"team": team, "task": "A flight."}, timeout=60).json()["id"] for _ in range(3)]

    def answers():
        return [api.get(f"/runs/{run}", timeout=60).json() for run in runs]

    assert backlog(stack) == (3, 3)
    assert not stack.is_healthy("worker")
    for replica in range(stack.services["worker"]["deploy"]["replicas"]):
        stack.up("worker", replica)
    wait_for(lambda: all(run["status"] == "completed" for run in answers()), "the runs to complete")
    finished = answers()
    assert [run["node_history"] for run in finished] == [["general", "flight"]] * 3
    assert backlog(stack) == (0, 0)
    check_that_passwords_are_needed(stack)

    stack.down()
    os.utime(stack.folder / "0-heartbeat", (0, 0))
    assert not stack.is_healthy("worker")
    stack.up("web")
    assert answers() == finished


def backlog(stack):
    """The two measures that the manual gives for scaling."""
    queue, query = re.search(r"redis-cli llen (\w+)", MANUAL)[1], re.search('"(SELECT .*)"', MANUAL)[1]
    database_url, redis_url = (
        (stack.folder / f"passwords/{of}_url").read_text().strip() for of in ("database", "redis")
    )
    with redis.Redis.from_url(redis_url) as broker, psycopg.connect(database_url) as database:
        return broker.llen(queue), database.execute(query).fetchone()[0]


def check_that_passwords_are_needed(stack):
    with pytest.raises(redis.AuthenticationError), redis.Redis("127.0.0.1", stack.ports["6379"], retry=None) as broker:
        broker.ping()
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(host="127.0.0.1", port=stack.ports["5432"], user="studio")
