"""A worker's jobs. One thread claims them and renews their leases; each attempt and periodic job has its own."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Self
from uuid import uuid4

from django.db import connection
from django.db.models import F, Q
from django.db.models.functions import Now

from swarmstudio.database import leases
from swarmstudio.database.connections import give_back_connection, leased_transaction, outage_of
from swarmstudio.database.leases import LeaseQuerySet
from swarmstudio.jobs import outbox, registry
from swarmstudio.jobs.attempts import ClaimedJob
from swarmstudio.jobs.models import Job

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.5
STOP_SECONDS = 0.4
# One kind's threads are enough for this many owners who each use all of their share.
OWNERS_AT_ONCE = 8


class JobRunner:
    """Works while it is open. With `only`, a kind and a key, it does that job alone, even if it is reserved."""

    def __init__(self, only: tuple[str, object] | None = None) -> None:
        self._id = uuid4().hex
        self._only = only
        self._running: dict[ClaimedJob, threading.Thread] = {}
        self._renewed = time.monotonic()
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        self._thread = _start("jobs", self._serve)
        return self

    def __exit__(self, *_: object) -> None:
        """Hands back the jobs that can be cancelled. Any other keeps its lease until it ends or that runs out."""
        self._stopping.set()
        outbox.added.set()
        self._thread.join(STOP_SECONDS)

    def _serve(self) -> None:
        for name, periodic in () if self._only else registry.periodic_jobs().items():
            _start(name, partial(self._repeat, name, periodic))
        while not self._stopping.is_set():
            outbox.added.clear()
            _guarded("Looking for jobs", self._look)
            outbox.added.wait(min(POLL_SECONDS, leases.renewal_seconds()))
        running = self._running.copy()
        for claimed in running:
            claimed.cancelled.set()
        for thread in running.values():
            thread.join(STOP_SECONDS)

    def _repeat(self, name: str, periodic: registry.Periodic) -> None:
        while not self._stopping.is_set():
            _guarded(f"The periodic job {name}", periodic.work)
            self._stopping.wait(periodic.seconds)

    def _look(self) -> None:
        self._keep_leases()
        while not self._stopping.is_set() and (job := self._due().order_by("due", "id").first()):
            self._keep_leases()
            self._claim(job)

    def _keep_leases(self) -> None:
        if not (running := list(self._running.copy())):
            return
        held = Job.objects.filter(worker=self._id, pk__in=[claimed.job.pk for claimed in running])
        if time.monotonic() - self._renewed >= leases.renewal_seconds():
            self._renewed = time.monotonic()
            with leased_transaction():
                held.renew()
        epochs = held.epochs()
        for claimed in running:
            if epochs.get(claimed.job.pk) != claimed.job.epoch:
                claimed.cancelled.set()

    def _due(self) -> LeaseQuerySet[Job]:
        """The jobs that nobody holds and that there is room for. A kind that is unknown here is a newer worker's."""
        kinds, running = registry.kinds(), [claimed.job for claimed in self._running.copy()]
        lapsed = Q(expires__lt=Now())
        if self._only:
            free = Job.objects.filter(lapsed | Q(worker=""), kind=self._only[0], key=str(self._only[1]))
        else:
            free = Job.objects.filter(lapsed | Q(expires=None))
        of_kind = Counter(job.kind for job in running)
        with_room = [name for name, kind in kinds.items() if of_kind[name] < kind.at_once * OWNERS_AT_ONCE]
        due = free.filter(due__lte=Now(), kind__in=with_room).exclude(pk__in=[job.pk for job in running])
        for (name, owner), count in Counter((job.kind, job.owner) for job in running).items():
            if count >= kinds[name].at_once:
                due = due.exclude(kind=name, owner=owner)
        return due

    def _claim(self, job: Job) -> None:
        with leased_transaction():
            if not self._due().filter(pk=job.pk).claim(self._id, attempts=F("attempts") + 1):
                return
            job.refresh_from_db()
        claimed = ClaimedJob(job, registry.kinds()[job.kind])
        self._running[claimed] = thread = _thread(f"job {job}", partial(self._attempt, claimed))
        thread.start()

    def _attempt(self, claimed: ClaimedJob) -> None:
        _guarded(f"The job {claimed.job}", claimed.run)
        del self._running[claimed]
        outbox.added.set()


def _guarded(what: str, work: Callable[[], object]) -> None:
    try:
        work()
    except Exception as error:
        if outage_of(error):
            logger.debug("%s is waiting for the database: %s", what, error)
        else:
            logger.exception("%s failed", what)
    finally:
        give_back_connection()


def _thread(name: str, work: Callable[[], None]) -> threading.Thread:
    def work_and_close() -> None:
        try:
            work()
        finally:
            connection.close()

    return threading.Thread(target=work_and_close, name=name, daemon=True)


def _start(name: str, work: Callable[[], None]) -> threading.Thread:
    thread = _thread(name, work)
    thread.start()
    return thread
