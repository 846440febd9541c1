"""A real `swarmstudio start` process.

The `studio` fixture shares the test's database, so what a test makes with the ORM is there, and the other way round.
`make_studio(env={...})` adds variables; with `fresh=True` it has an empty data folder and database of its own.
"""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest
from django.conf import settings
from django.db import connection
from django.test import Client

from tests.support.ports import free_port
from tests.support.waiting import wait_for

ROOT = Path(__file__).resolve().parents[2]


class Process(subprocess.Popen):
    """A command in the background, with all that it has printed in `output`."""

    def __init__(self, command, folder, env):
        with tempfile.NamedTemporaryFile(dir=folder, suffix=".log", delete=False) as log:
            super().__init__(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self.log = Path(log.name)

    @property
    def output(self):
        return self.log.read_text(errors="replace")


class Studio:
    def __init__(self, folder, env=None, program=(sys.executable, str(ROOT / "manage.py"))):
        self.folder = folder
        self.program = program
        self.env = {**os.environ, "SWARMSTUDIO_DATA": str(folder / "data"), **(env or {})}
        self.env.pop("DJANGO_ALLOW_ASYNC_UNSAFE", None)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.ws_url = f"ws://127.0.0.1:{self.port}"
        self.process = None
        self.spawned = []

    @property
    def output(self):
        return self.process.output

    def start(self):
        self.process = self.spawn("start", "--port", str(self.port), "--no-browser")
        wait_for(lambda: "Swarm Studio is at" in self.output or self.process.poll() is not None, "the studio to start")
        assert self.process.poll() is None, self.output
        return self

    def stop(self, how=signal.SIGINT):
        """Gives the exit code."""
        self.process.send_signal(how)
        return self.process.wait(60)

    def kill(self):
        self.stop(signal.SIGKILL)

    def restart(self):
        self.stop()
        self.start()

    def close(self):
        for process in self.spawned:
            process.kill()
            process.wait()
            print(f"--- {' '.join(process.args[len(self.program) :])}\n{process.output}")

    def spawn(self, *arguments, env=None):
        """Starts a command, such as `worker`, beside the studio. It is killed when the test ends."""
        self.spawned.append(Process([*self.program, *arguments], self.folder, {**self.env, **(env or {})}))
        return self.spawned[-1]

    def command(self, *arguments, env=None, **options):
        """Runs a command on the studio's data to its end. The studio need not be started."""
        env = {**self.env, **(env or {})}
        command = [*self.program, *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, check=False, **options)

    def token(self, user, staff=False):
        """For a user of the test's database, or for a username, which goes through the `token` command."""
        if not isinstance(user, str):
            from swarmstudio.accounts import tokens

            return tokens.issue(user, "Test")
        done = self.command("token", user, *(["--staff"] if staff else []))
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def api(self, user, staff=False):
        """An httpx client with the studio's address and the user's token."""
        headers = {"Authorization": f"Bearer {self.token(user, staff)}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)

    def session(self, user):
        """The session cookie of a user of the test's database."""
        client = Client()
        client.force_login(user)
        return {"name": settings.SESSION_COOKIE_NAME, "value": client.session.session_key}

    def log_in(self, page, user, path=None):
        """Logs the browser in as a user of the test's database, and opens the path if there is one."""
        page.context.add_cookies([{**self.session(user), "url": self.url}])
        if path:
            page.goto(self.url + path)


def shared_with_the_test():
    """The variables that give a process the test's database and secret key."""
    database = connection.settings_dict
    server = f"postgres://postgres@127.0.0.1:{database['PORT']}" if connection.vendor == "postgresql" else "sqlite://"
    return {"DATABASE_URL": f"{server}/{database['NAME']}", "SWARMSTUDIO_SECRET_KEY": settings.SECRET_KEY}


@pytest.fixture
def make_studio(transactional_db, tmp_path_factory):
    made = []

    def make(env=None, *, fresh=False, start=True):
        shared = {} if fresh else shared_with_the_test()
        made.append(Studio(tmp_path_factory.mktemp("studio"), {**shared, **(env or {})}))
        return made[-1].start() if start else made[-1]

    yield make
    for studio in made:
        studio.close()


@pytest.fixture
def studio(make_studio):
    return make_studio()
