"""How many files and sockets this process may have open."""

import resource
from contextlib import suppress
from functools import cache

_WANTED = (65_536, 10_240)  # macOS refuses more than the second


@cache
def raise_file_limit() -> int:
    """Gives the new limit. Many systems start a process with 1,024 or 256, and let it ask for more."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in _WANTED:
        limit = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        if soft == resource.RLIM_INFINITY or soft >= limit:
            return limit
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
            return limit
    return soft
