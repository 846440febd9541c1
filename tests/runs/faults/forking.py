"""Workers that start at once, for a test that kills many. Each is a fork of a process that has done the imports."""

import gc
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from importlib import import_module

import django
from django.core.management import call_command

IMPORTED = (
    "celery.concurrency.thread",
    "celery.worker.consumer",
    "celery.worker.components",
    "httpcore2",
    "kombu.transport.redis",
    "runs.notifications.delivery",
    "runs.worker",
    "swarmstudio.providers.transport.sdk",
)


class ForkedWorkers(subprocess.Popen):
    def __init__(self, studio, env):
        env = studio.env | env | {"DJANGO_SETTINGS_MODULE": "swarmstudio.settings"}
        self.log = studio.folder / "forked.log"
        with self.log.open("w") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            super().__init__([sys.executable, __file__], cwd=studio.folder, env=env, text=True, bufsize=1, **pipes)

    @contextmanager
    def until_killed(self):
        """A worker runs during the block. After it, that worker has died of SIGKILL."""
        self.stdin.write("start\n")
        worker = int(self.stdout.readline())
        try:
            yield
        finally:
            os.kill(worker, signal.SIGKILL)
            self.stdin.write("collect\n")
            ended = int(self.stdout.readline())
        assert ended == -signal.SIGKILL, self.log.read_text()


async def _in_place(pool, budget, function, *arguments):
    return function(*arguments)


def serve():
    django.setup()
    # Each worker would start processes to read its files in, which costs more than all the rest of its short life.
    import_module("swarmstudio.bounded").ProcessPool.arun = _in_place
    for module in IMPORTED:
        import_module(module)
    import_module("swarmstudio.jobs.registry").kinds()
    import_module("swarmstudio.celery").app.finalize()
    gc.freeze()
    gc.set_threshold(50_000)  # as the command does
    while sys.stdin.readline():
        if not (worker := os.fork()):
            os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
            call_command("worker")
            sys.exit()
        print(worker, flush=True)
        if not sys.stdin.readline():
            os.kill(worker, signal.SIGKILL)
        print(os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1]), flush=True)


if __name__ == "__main__":
    serve()
