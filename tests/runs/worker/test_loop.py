import asyncio
import socket
import threading

import pytest

from runs.worker.loop import RunsLoop


def test_slow_names_do_not_hold_up_another_look_up(monkeypatch):
    together = threading.Barrier(5)

    def resolve(host, port, **options):
        together.wait(60)
        return [host]

    async def look_up():
        loop = asyncio.get_running_loop()
        return await asyncio.gather(*(loop.getaddrinfo(f"{number}.test", 80) for number in range(5)))

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    with asyncio.Runner(loop_factory=RunsLoop) as runner:
        assert runner.run(look_up()) == [[f"{number}.test"] for number in range(5)]


def test_a_program_that_cannot_be_started_is_named(tmp_path):
    with asyncio.Runner(loop_factory=RunsLoop) as runner, pytest.raises(FileNotFoundError, match="absent"):
        runner.run(asyncio.create_subprocess_exec(str(tmp_path / "absent")))
