"""The `swarmstudio` command, as real processes."""

import signal
import socket
import stat

import httpx
import pytest

from tests.support.ports import free_port


@pytest.fixture
def new(make_studio):
    return make_studio(fresh=True, start=False)


def health(studio):
    answer = httpx.get(f"{studio.url}/healthz", timeout=60, trust_env=False)
    return answer.status_code, answer.json()


def start_together(studio, env=None):
    processes = [studio.spawn("token", "chief", "--staff", env=env) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert all(process.output.startswith("swarm_") and len(process.output.split()) == 1 for process in processes)


def test_commands_that_start_together_share_one_key_and_database(new):
    start_together(new)
    assert stat.S_IMODE((new.folder / "data/secret_key").stat().st_mode) == 0o600
    assert stat.S_IMODE((new.folder / "data").stat().st_mode) == 0o700


def test_commands_that_start_together_migrate_postgres_once(new, postgres_url):
    start_together(new, {"DATABASE_URL": postgres_url})


def test_a_process_with_another_key_refuses_to_start(make_studio):
    studio = make_studio(start=False)
    studio.token("owner")
    refused = studio.command("start", "--no-browser", env={"SWARMSTUDIO_SECRET_KEY": "another key"})
    assert refused.returncode == 2
    assert refused.stderr.startswith("This secret key is not the one that the database was made with")


def test_a_database_that_is_down_is_named_without_its_password(new):
    refused = new.command("token", "a", env={"DATABASE_URL": f"postgres://me:planted@127.0.0.1:{free_port()}/studio"})
    assert refused.returncode == 2
    assert refused.stderr.startswith("The database studio cannot be used")
    assert "planted" not in refused.stderr


def test_a_bad_setting_is_one_line(new):
    refused = new.command("token", "a", env={"SWARMSTUDIO_LEASE_SECONDS": "soon"})
    assert refused.stderr == "SWARMSTUDIO_LEASE_SECONDS must be a number of seconds above zero, not 'soon'.\n"


def test_a_taken_port_is_explained(make_studio):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = make_studio(start=False).command("--port", taken.getsockname()[1], "--no-browser")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "is taken" in refused.stderr


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_cleanly_even_with_a_connection_open(studio, how):
    assert health(studio) == (200, {"database": "ok", "broker": "ok"})
    with socket.create_connection(("127.0.0.1", studio.port)):
        assert studio.stop(how) == 0
    assert "Traceback" not in studio.output


def test_no_first_admin_link_once_there_is_an_admin(staff, studio):
    assert "/welcome/" not in studio.output


def test_health_follows_the_broker(make_studio, redis_server):
    studio = make_studio({"REDIS_URL": redis_server.url})
    assert health(studio)[0] == 200
    redis_server.stop()
    assert health(studio) == (503, {"database": "ok", "broker": "down"})


def test_the_deployment_checks_pass_with_a_public_address(new):
    done = new.command("check", "--deploy", "--fail-level", "WARNING", env={"SWARMSTUDIO_URL": "https://example.com"})
    assert done.returncode == 0, done.stderr
    assert "0 silenced" in done.stdout


def test_help_lists_our_commands_and_makes_no_database(new):
    listed = new.command("--help").stdout
    assert all(f"\n  {name} " in listed for name in ("start", "worker", "run", "lint", "convert", "eval", "token"))
    assert not (new.folder / "data/studio.sqlite3").exists()


def test_slow_libraries_are_not_loaded_before_they_are_needed(new):
    slow = {"aiohttp", "bs4", "genai_prices", "mcp", "ollama", "openai", "opentelemetry", "pydantic_monty", "redis"}
    code = "import sys, runs.worker, swarmstudio.asgi, swarmstudio.urls; print(*sys.modules)"
    loaded = set(new.command("shell", "--no-imports", "-c", code).stdout.split())
    assert "runs.api.conventions.rate" in loaded
    assert loaded & slow == set()
