"""Running a function in another process, with limits on its time and memory."""

import asyncio
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar, cast

from swarmstudio.bounded import deferred
from swarmstudio.bounded.slots import FairSlots

P = ParamSpec("P")
T = TypeVar("T")

IDLE_SECONDS = 60
# A job that sleeps uses no processor time. It is ended after this, plus ten times its budget.
GRACE_SECONDS = 30
OUT_OF_MEMORY = 12  # a child's exit status

is_child = False


@dataclass(frozen=True)
class Budget:
    seconds: float  # of processor time
    megabytes: int = 500  # of address space, the interpreter's and its libraries' included


class OverBudget(Exception):
    """Its message completes a sentence, such as "Reading the page …"."""


class ProcessPool:
    """Processes start when they are needed, and end when they have been idle for a minute.

    The function is one at the top of a module that imports no Django. Its arguments, result and errors are pickled.
    Work that takes many seconds should have a pool of its own, so that the same user's short jobs do not wait for it.
    """

    def __init__(self, size: int) -> None:
        self._slots = FairSlots(size)
        self._threads = ThreadPoolExecutor(size, "bounded")
        self._idle: list[_Child] = []

    def run(self, budget: Budget, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """For a thread that may wait, or inside `Deferred`. Raises OverBudget, or what the function raised."""
        if is_child:
            return function(*args, **kwargs)
        job = _job(budget, function, args, kwargs)
        if waiting := deferred.current.get():
            return cast(T, waiting.result(job, lambda: self._awaited(budget, job)))
        with self._slots.blocking():
            child = self._child()
            return cast(T, self._outcome(child, child.exchange(budget, job)))

    async def arun(self, budget: Budget, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """`run`, for an event loop. Cancelling it ends the work."""
        return cast(T, await self._awaited(budget, _job(budget, function, args, kwargs)))

    async def _awaited(self, budget: Budget, job: bytes) -> Any:
        async with self._slots.slot():
            child = self._child()
            exchange = self._threads.submit(child.exchange, budget, job)
            try:
                reply = await asyncio.wrap_future(exchange)
            except asyncio.CancelledError:
                child.kill()
                exchange.add_done_callback(lambda _: child.close())
                raise
            return self._outcome(child, reply)

    def _child(self) -> "_Child":
        with suppress(IndexError):
            while True:
                if (child := self._idle.pop()).wake():
                    return child
        return _Child()

    def _outcome(self, child: "_Child", reply: bytes) -> Any:
        child.rest()
        self._idle.append(child)
        result, error = pickle.loads(reply)
        if error:
            raise error
        return result


def _job(budget: Budget, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> bytes:
    return pickle.dumps((budget, function, args, kwargs))


class _Child:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", "from swarmstudio.bounded.child import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # None of the studio's variables, which hold keys.
            env={"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONUTF8": "1"}
            | {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "PYTHONHOME", "TMPDIR") if name in os.environ},
            start_new_session=True,  # Ctrl-C is for the studio, whose end closes the child's input
        )
        assert self._process.stdin and self._process.stdout
        self._jobs, self._outcomes = self._process.stdin, self._process.stdout
        self._taken = threading.Lock()

    def exchange(self, budget: Budget, job: bytes) -> bytes:
        deadline = _after(GRACE_SECONDS + 10 * budget.seconds, self.kill)
        try:
            pickle.dump(job, self._jobs)
            self._jobs.flush()
            return cast(bytes, pickle.load(self._outcomes))
        except (EOFError, OSError, pickle.UnpicklingError):
            raise OverBudget(_cause(budget, self._process.wait())) from None
        except BaseException:
            self.kill()
            raise
        finally:
            deadline.cancel()
            if self._process.returncode is not None:
                self.close()

    def rest(self) -> None:
        """Until the next job or the end of its idle time, whichever takes it first."""
        self._taken = taken = threading.Lock()

        def retire() -> None:
            if taken.acquire(blocking=False):
                self.close()

        self._retirement = _after(IDLE_SECONDS, retire)

    def wake(self) -> bool:
        self._retirement.cancel()
        return self._taken.acquire(blocking=False) and self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        self._outcomes.close()
        with suppress(OSError):
            self._jobs.close()


def _after(seconds: float, action: Callable[[], object]) -> threading.Timer:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer


def _cause(budget: Budget, status: int) -> str:
    if status == -signal.SIGPROF:
        return f"took more than {budget.seconds:g} s"
    if status == OUT_OF_MEMORY:
        return f"needed more than {budget.megabytes} MB of memory"
    return "was stopped before it finished"


_shared = ProcessPool(6)
run = _shared.run
arun = _shared.arun
