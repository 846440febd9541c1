"""This process's Celery worker. It runs in threads, whether inside the studio or as `swarmstudio worker`."""

import gc
import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from uuid import UUID, uuid4

from celery.worker import state as celery_state
from django.conf import settings

from runs.live.publisher import Publisher
from runs.worker import telemetry
from runs.worker.host import Host
from runs.worker.sweeper import Sweeper
from swarmstudio.celery import app
from swarmstudio.jobs.runner import JobRunner

logger = logging.getLogger(__name__)

CONCURRENCY = 200
# A studio with no Redis has no other worker to leave runs to.
SOLE_CONCURRENCY = 500

_host: Host | None = None
_open = ExitStack()


def start_embedded(concurrency: int = SOLE_CONCURRENCY, heartbeat: Callable[[], None] | None = None) -> None:
    """Returns at once. `heartbeat` is called every few seconds while the worker reaches the database."""
    global _host
    _set_up_celery()
    _tune_interpreter()
    publisher = Publisher()
    _host = host = Host(concurrency, [publisher, *telemetry.audiences()])
    host.keep_running(publisher.serve)
    sweeper = Sweeper(host, heartbeat)
    host.keep_running(sweeper.serve)
    host.keep_running(sweeper.share_out)
    _open.enter_context(JobRunner())
    threading.Thread(target=_consume, args=[host], name="celery", daemon=True).start()


def stop() -> None:
    """Hand every run over, so that another worker or the next start takes it up at once."""
    if _host:
        celery_state.should_stop = os.EX_OK  # type: ignore[assignment]
        _host.stop()
        _open.close()
        telemetry.flush()


def carry(run_id: UUID) -> None:
    if _host is None:
        raise RuntimeError("Start workers with `swarmstudio worker`, which also sweeps and hands runs over.")
    _host.carry_and_wait(run_id)


def _tune_interpreter() -> None:
    # The writer waits this long for a busy loop after each of its statements. Python's default is 5 ms.
    sys.setswitchinterval(0.003)
    # A full collection stops every run, and what was imported will never be garbage.
    gc.freeze()


def _set_up_celery() -> None:
    """Before any other thread starts: Celery sets up Django and its logging again, which is not thread-safe."""
    # The command that started us has run Django's checks already.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    app.conf.update(worker_disable_prefetch=bool(settings.REDIS_URL), worker_enable_remote_control=False)
    app.loader.init_worker()


def _consume(host: Host) -> None:
    """If this thread ended, the worker would look well and take no runs."""
    while not host.stopping:
        try:
            app.WorkController(
                hostname=f"{uuid4().hex[:8]}@swarmstudio",
                pool_cls="threads",
                concurrency=host.capacity,
                # In memory there is nobody to share with, and a full prefetch window is reopened only every 2 seconds.
                prefetch_multiplier=1 if settings.REDIS_URL else 0,
                without_gossip=True,
                without_heartbeat=True,
                without_mingle=True,
            ).start()
        except Exception:
            logger.exception("The worker's queue reader failed, and starts again")
        time.sleep(1)
