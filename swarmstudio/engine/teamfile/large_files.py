"""Reading, writing or checking a large file takes seconds, so it is done in another process, under a limit."""

from collections.abc import Callable
from typing import Any, TypeVar

from swarmstudio import bounded
from swarmstudio.engine.teamfile.faults import refusal

T = TypeVar("T")

BUDGET = bounded.Budget(seconds=30, megabytes=1000)
LARGE = 30_000  # characters

_pool = bounded.ProcessPool(4)


def is_large(text: str) -> bool:
    """With YAML's anchors and aliases, a short text can stand for a long one."""
    return len(text) > LARGE or (" &" in text and "*" in text)


def apart_if(large: bool, function: Callable[..., T], /, *args: Any) -> T:
    """Raises TeamFileError if it passes the limit."""
    if not large:
        return function(*args)
    try:
        return _pool.run(BUDGET, function, *args)
    except bounded.OverBudget as over:
        raise refusal(f"Working through this file {over}. Make it smaller.") from None
