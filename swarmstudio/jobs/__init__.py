"""Work that happens outside a request and outside a run.

`outbox.add` stores a job in the caller's transaction. An app's `jobs.py` says what each kind of job does, and what
is done periodically, with the decorators of `registry`. Every worker has a `runner.JobRunner`, which does both.
"""
