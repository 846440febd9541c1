"""The compose file's services as plain processes: volumes are folders, and every address is a loopback port."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.ports import free_port
from tests.support.programs import program
from tests.support.studio import ROOT, Process
from tests.support.waiting import wait_for


def configuration(folder, *options, dotenv=""):
    """What `docker-compose config` makes of a copy of the file, so that no .env of the checkout has a say."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    if dotenv:
        (folder / ".env").write_text(dotenv)
    command = [program("Docker Compose", "docker-compose"), *options, "config", "--format", "json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


class Stack:
    def __init__(self, folder):
        self.folder = folder
        self.services = configuration(folder)["services"]
        self.ports = {name: str(free_port()) for name in ("8000", "5432", "6379")}
        self.url = f"http://127.0.0.1:{self.ports['8000']}"
        self.running = {}
        initdb = program("PostgreSQL", "initdb", also_in=sorted(Path("/usr/lib/postgresql").glob("*/bin"))[::-1])
        program("Redis", "redis-server")
        found_in = [Path(sys.executable).parent, ROOT / "deploy", Path(initdb).resolve().parent, os.environ["PATH"]]
        self.path = os.pathsep.join(map(str, found_in))
        for volume in ("data", "passwords", "postgres"):
            (folder / volume).mkdir()
        self.as_postgres = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            self.as_postgres = {"user": "nobody"}
            shutil.chown(folder / "postgres", "nobody")

    def up(self, name, replica=0):
        """Starts a service as Compose would: after what it depends on, and until it is healthy or has finished."""
        service = self.services[name]
        for needed in service.get("depends_on", ()):
            if (needed, 0) not in self.running:
                self.up(needed)
        command, env = self._local(service["command"], replica), self._environment(name)
        process = self._postgres(command, env) if name == "postgres" else Process(command, self.folder, env)
        self.running[name, replica] = process
        if "healthcheck" not in service:
            assert process.wait(120) == 0, process.output
            return process
        wait_for(lambda: process.poll() is not None or self.is_healthy(name, replica), f"{name} to be healthy")
        assert process.poll() is None, process.output
        return process

    def is_healthy(self, name, replica=0):
        form, *check = self._local(self.services[name]["healthcheck"]["test"], replica)
        return self.execute(name, *(["sh", "-c"] if form == "CMD-SHELL" else []), *check).returncode == 0

    def execute(self, name, *command):
        return subprocess.run(command, env=self._environment(name), capture_output=True, text=True, check=False)

    def down(self):
        while self.running:
            (name, _), process = self.running.popitem()
            process.terminate()
            process.wait(60)
            if name != "postgres":
                print(f"--- {name}\n{process.output}")

    def _environment(self, name):
        given = self.services[name].get("environment", {})
        return {"PATH": self.path, **dict(zip(given, self._local(given.values()), strict=True))}

    def _local(self, words, replica=0):
        changes = {
            "/passwords": f"{self.folder}/passwords",
            "/data": f"{self.folder}/data",
            "/tmp/": f"{self.folder}/{replica}-",
            "0.0.0.0": "127.0.0.1",
            "postgres:5432": f"127.0.0.1:{self.ports['5432']}",
            "redis:6379": f"127.0.0.1:{self.ports['6379']}",
            "$$": "$",
            **self.ports,
        }
        pattern = "|".join(re.escape(each) + (r"\b" if each[-1].isalnum() else "") for each in changes)
        return [re.sub(pattern, lambda found: changes[found[0]], word) for word in words]

    def _postgres(self, command, env):
        """Does what the image's entry point does at a first start."""
        options = {"env": env, "cwd": self.folder, "stdout": subprocess.DEVNULL, **self.as_postgres}
        if not (self.folder / "postgres/PG_VERSION").exists():
            user, password = env["POSTGRES_USER"], env["POSTGRES_PASSWORD_FILE"]
            create = ["initdb", "-D", "postgres", "-U", user, "--pwfile", password, "-A", "scram-sha-256", "--no-sync"]
            subprocess.run([*create, "-E", "UTF8", "--locale=C.UTF-8"], check=True, **options)
            single = ["postgres", "--single", "-F", "-D", "postgres", "postgres"]
            subprocess.run(single, input=f"CREATE DATABASE {user}", text=True, check=True, **options)
        return subprocess.Popen(
            [*command, "-D", "postgres", "-h", "127.0.0.1", "-p", self.ports["5432"], "-k", ""], **options
        )
