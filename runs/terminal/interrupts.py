"""Stopping a command from outside."""

import signal


def raise_on_signals() -> None:
    """SIGTERM acts as Ctrl-C does, and so does SIGINT in a background job, which a shell starts with it ignored."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
