"""A process of the pool: reads a job, runs it under its budget, and writes how it went, until its input ends."""

import os
import pickle
import resource
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from swarmstudio.bounded import pool

# The studio's loops come first when the processors are busy.
_NICENESS = 5


def serve() -> None:
    pool.is_child = True
    jobs, outcomes = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not be read as an outcome
    os.nice(_NICENESS)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(EOFError, BrokenPipeError):
        while True:
            pickle.dump(_outcome(pickle.load(jobs)), outcomes)
            outcomes.flush()


def _outcome(job: bytes) -> bytes:
    try:
        budget, function, args, kwargs = pickle.loads(job)  # imports its module, which is not on the budget
        return pickle.dumps((_within(budget, partial(function, *args, **kwargs)), None))
    except MemoryError:
        os._exit(pool.OUT_OF_MEMORY)
    except Exception as error:
        error.add_note(traceback.format_exc())
        return pickle.dumps((None, _portable(error)))


def _within(budget: pool.Budget, work: Callable[[], Any]) -> Any:
    memory = resource.getrlimit(resource.RLIMIT_AS)
    with suppress(ValueError, OSError):  # macOS refuses this limit, and so does a system that has set a lower one
        resource.setrlimit(resource.RLIMIT_AS, (budget.megabytes * 1_000_000, memory[1]))
    # Processor time, so that a busy machine gives the same outcome. The signal ends the process, even inside C.
    signal.setitimer(signal.ITIMER_PROF, budget.seconds)
    try:
        return work()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, memory)


def _portable(error: Exception) -> Exception:
    """Not every exception can be built again from its pickle."""
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")
    return error
