"""Keeping one user's work from holding up another's: fair shares of any pool, and processes with limits.

A thread does not bound Python's `re`, or a parser written in C, which hold the interpreter lock. A process does.
"""

from swarmstudio.bounded.deferred import Deferred, NotReady, settled
from swarmstudio.bounded.handles import raise_file_limit
from swarmstudio.bounded.pool import Budget, OverBudget, ProcessPool, arun, run
from swarmstudio.bounded.slots import FairSlots, work_for, working_for
from swarmstudio.bounded.threads import FairThreads

__all__ = [
    "Budget",
    "Deferred",
    "FairSlots",
    "FairThreads",
    "NotReady",
    "OverBudget",
    "ProcessPool",
    "arun",
    "raise_file_limit",
    "run",
    "settled",
    "work_for",
    "working_for",
]
