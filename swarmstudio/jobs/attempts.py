"""One attempt at a job that this worker has claimed, and what becomes of the row afterwards."""

import asyncio
import inspect
import logging
import threading
from collections.abc import Coroutine
from datetime import timedelta
from typing import Any

from django.db.models import F
from django.db.models.functions import Now

from swarmstudio.database.connections import RETRY_SECONDS, leased_transaction, outage_of
from swarmstudio.database.leases import LeaseQuerySet
from swarmstudio.jobs.models import Job
from swarmstudio.jobs.registry import Attempt, JobKind, TryAgain
from swarmstudio.text import shorten, storable

logger = logging.getLogger(__name__)

CANCEL_POLL_SECONDS = 0.1
LONGEST_ERROR = 2000


class ClaimedJob:
    def __init__(self, job: Job, kind: JobKind) -> None:
        self.job = job
        self.cancelled = threading.Event()
        self._kind = kind
        self._attempt = Attempt(job.key, job.arguments, job.attempts)

    def run(self) -> None:
        """If this raises, the lease runs out and the job is tried again."""
        try:
            if self.job.attempts > len(self._kind.retries) + 1:
                raise TryAgain("Its worker was lost during the last attempt.")
            self._work()
        except asyncio.CancelledError:
            self.hand_back()
        except Exception as error:
            if outage_of(error):
                self.cancelled.wait(RETRY_SECONDS)
                self.hand_back()
            else:
                self._fail(error)

    def hand_back(self) -> None:
        """The job is not to blame, so the attempt does not count."""
        with leased_transaction():
            self._unchanged().update(attempts=F("attempts") - 1)
            self._held().release()

    def _work(self) -> None:
        if self._kind.atomic:
            with leased_transaction():
                if self._unchanged().select_for_update().first():
                    self._kind.work(self._attempt)
                self._finish()
            return
        if inspect.iscoroutine(work := self._kind.work(self._attempt)):
            asyncio.run(self._until_cancelled(work))
        with leased_transaction():
            self._finish()

    async def _until_cancelled(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        while not (task.done() or self.cancelled.is_set()):
            await asyncio.wait([task], timeout=CANCEL_POLL_SECONDS)
        task.cancel()
        await task

    def _finish(self) -> None:
        self._unchanged().delete()
        self._held().release()

    def _fail(self, error: Exception) -> None:
        job, retries = self.job, self._kind.retries
        if not isinstance(error, TryAgain):
            logger.error("The job %s failed, at attempt %s", job, job.attempts, exc_info=error)
        message = shorten(storable(str(error) or type(error).__name__), LONGEST_ERROR)
        with leased_transaction():
            if job.attempts <= len(retries):
                self._unchanged().update(due=Now() + timedelta(seconds=retries[job.attempts - 1]), error=message)
            elif self._unchanged().delete()[0]:
                logger.warning("The job %s was given up: %s", job, message)
                if self._kind.gave_up:
                    self._kind.gave_up(self._attempt, message)
            self._held().release()

    def _held(self) -> LeaseQuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, epoch=self.job.epoch)

    def _unchanged(self) -> LeaseQuerySet[Job]:
        return self._held().filter(request=self.job.request)
