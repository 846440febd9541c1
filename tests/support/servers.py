"""Private Redis and PostgreSQL servers, each with `url`, `start()`, `stop()` and `restart()`."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.settings import ON_POSTGRES, POSTGRES_PORT
from tests.support.ports import free_port, is_open
from tests.support.programs import program
from tests.support.waiting import wait_for


class _Server:
    """A program on a loopback port, with a folder of its own. As a context manager it runs and is then removed."""

    stop_signal = signal.SIGTERM
    run_as = {}

    def __init__(self, port=None):
        self.port = port or free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="swarmstudio-server-"))
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        log = self.folder / "log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(self.command, stdout=output, stderr=output, cwd=self.folder, **self.run_as)
        wait_for(lambda: self.process.poll() is not None or self.answers(), f"{self.command[0]} to start")
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(60)

    def restart(self):
        self.stop()
        self.start()


class Redis(_Server):
    """It saves nothing, so a restart loses every message."""

    def __init__(self, port=None):
        server = program("Redis", "redis-server", "valkey-server")
        super().__init__(port)
        self.command = [server, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def answers(self):
        return is_open(self.port)


class Postgres(_Server):
    stop_signal = signal.SIGINT  # The fast shutdown, which does not wait for clients.

    def __init__(self, port=None):
        initdb = program(
            "PostgreSQL", "initdb", also_in=sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        )
        super().__init__(port)
        self.bin = Path(initdb).resolve().parent
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            self.run_as = {"user": "nobody"}
            shutil.chown(self.folder, "nobody")
        create = [initdb, "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run(create, check=True, capture_output=True, cwd=self.folder, **self.run_as)
        self.command = [self.bin / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"

    def answers(self):
        return subprocess.run([self.bin / "pg_isready", "-q", "-d", self.url], check=False).returncode == 0


@pytest.fixture
def redis_server():
    with Redis() as server:
        yield server


@pytest.fixture
def postgres_server():
    with Postgres() as server:
        yield server


@pytest.fixture
def redis_url(redis_server):
    return redis_server.url


@pytest.fixture
def postgres_url(postgres_server):
    return postgres_server.url


@pytest.fixture(scope="session")
def database_server():
    """The server behind the test database, when the suite runs with TEST_DATABASE=postgres."""
    if ON_POSTGRES:
        with Postgres(POSTGRES_PORT) as server:
            yield server
    else:
        yield None
