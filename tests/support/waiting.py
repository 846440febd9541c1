"""Waiting for a condition, however slow the machine."""

import time


def wait_for(condition, what="the condition", timeout=60):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited {timeout} s for {what}."
        time.sleep(0.05)
    return value
