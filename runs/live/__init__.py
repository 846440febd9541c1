"""Getting a run's news from its worker to its viewers.

Each web server has one hub, which tells all workers which runs its viewers watch. Each worker has one publisher, which
sends every hub one bundle of news at a time. The channel layer may drop or repeat, so the database has the last word.
"""

from runs.live.layer import attach

__all__ = ["attach"]
