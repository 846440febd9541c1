import asyncio
from contextlib import suppress

import psutil
import pytest

from swarmstudio import bounded
from swarmstudio.engine.spec import PythonTool
from swarmstudio.tools import python
from tests.tools.calling import call, failure, taking, until


def sandboxes():
    found = set()
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if child.name() == "monty":
                found.add(child)
    return found


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("round(100 * 0.92, 2)", "92.0"),
        ("'欧元'", "欧元"),
        ("{'ok': True, 'cities': ['上海', None]}", '{"ok": true, "cities": ["上海", null]}'),
        ("from decimal import Decimal\nDecimal('1.10') * 3", "3.30"),
        ("import datetime\ndatetime.date(2030, 1, 2)", "2030-01-02"),
        ("0", "0"),
        ("match [1, 2]:\n    case [a, b]: total = a + b\nf'{total:02}'", "03"),
        ("async def f(): return (lambda: 4)()\nawait f()", "4"),
        ("print('a')\nprint('b')", "a\nb"),
        ("print('a')\n[1]", "a\n[1]"),
        ("x = 1", "The code ran, but printed nothing and ended with no expression."),
        ("class A:\n    def f(self): return 2\nclass B(A): pass\nsum(B().f() for _ in range(3))", "6"),
    ],
)
async def test_result_is_what_was_printed_and_the_last_expression(code, result):
    assert await call("run_python", {"code": code}) == result


async def test_parameters_are_variables_and_never_code():
    tool = PythonTool(
        parameters=taking("text", "from", "start-date", "2nd", rate={"default": 2}),
        code="[text, from_, start_date, _2nd, rate]",
    )
    result = await call(tool, {"text": "'; 1/0 #", "from": 1, "start-date": [2]})
    assert result == """["'; 1/0 #", 1, [2], null, 2]"""


async def test_error_shows_what_was_printed_and_the_line():
    message = await failure("run_python", {"code": "print('so far')\n1 / 0"})
    assert message.startswith("so far\n")
    assert "line 2" in message
    assert message.endswith("ZeroDivisionError: division by zero")


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("def f(:", "SyntaxError"),
        ("import numpy", "ModuleNotFoundError"),
        ("import socket", "ModuleNotFoundError"),
        ("import subprocess", "ModuleNotFoundError"),
        ("import os\nos.environ", "not supported"),
        ("def f():\n    yield 1", "yield"),
        ("'x' * 10**9", "MemoryError"),
        ("[['x' * 1000] * 1000] * 1000", "MemoryError"),
        ("while True: print('x' * 1000)", "limit of 1 MB"),
        ("'x' * 1_000_001", "limit of 1 MB"),
    ],
)
async def test_what_the_sandbox_cannot_do_is_an_error_that_says_so(code, cause):
    assert cause in await failure("run_python", {"code": code})


async def test_files_are_out_of_reach(tmp_path):
    (tmp_path / "note").write_text("kept")
    for use in ("read()", "write('lost')"):
        mode = use[0]
        code = f"open({str(tmp_path / 'note')!r}, {mode!r}).{use}"
        assert "PermissionError" in await failure("run_python", {"code": code})
    assert (tmp_path / "note").read_text() == "kept"


async def test_every_advertised_module_can_be_imported():
    assert await call("run_python", {"code": f"import {python.MODULES}\n'imported'"}) == "imported"


async def test_endless_loop_meets_the_time_limit(monkeypatch):
    monkeypatch.setitem(python.LIMITS, "max_feed_duration_secs", 0.2)
    assert "TimeoutError" in await failure("run_python", {"code": "while True: pass"})


async def test_cancelling_ends_the_sandbox(monkeypatch):
    monkeypatch.setitem(python.LIMITS, "max_feed_duration_secs", 100)
    earlier = sandboxes()
    running = asyncio.create_task(call("run_python", {"code": "while True: pass"}))
    [sandbox] = await until(lambda: sandboxes() - earlier)
    await until(lambda: sandbox.cpu_times().user > 0.02)
    running.cancel()
    await asyncio.wait([running])
    assert running.cancelled()
    # The library collects a killed process's exit status when it next starts one.
    with suppress(psutil.NoSuchProcess):  # it may go between the two questions
        await until(lambda: not sandbox.is_running() or sandbox.status() == psutil.STATUS_ZOMBIE)
    await call("run_python", {"code": "1"})
    assert not sandbox.is_running()


async def test_more_calls_than_sandboxes_all_finish():
    numbers = range(python.SANDBOXES_AT_ONCE * 2)
    results = await asyncio.gather(*(call("run_python", {"code": f"{n} + 1"}) for n in numbers))
    assert results == [str(n + 1) for n in numbers]


async def test_one_users_sleeping_code_leaves_a_sandbox_for_another():
    bounded.work_for("sleeper")
    code = {"code": "import time\ntime.sleep(9)"}
    sleepers = [asyncio.create_task(call("run_python", code)) for _ in range(python.SANDBOXES_AT_ONCE * 3)]
    await until(lambda: python._sandboxes._free <= python.SANDBOXES_AT_ONCE // 2)
    bounded.work_for("other")
    assert await call("run_python", {"code": "1 + 1"}) == "2"
    assert not any(task.done() for task in sleepers)
    for task in sleepers:
        task.cancel()
    await asyncio.wait(sleepers)
