"""Having an Ollama server download a model. Progress goes to the database, so any tab or process can show it."""

import asyncio
import threading
from contextlib import aclosing
from typing import Any

from django import db
from django.db import transaction
from django.utils import timezone

from designer.connections import actions, catalog, directory
from designer.connections.models import Connection, Pull
from swarmstudio.errors import Refused
from swarmstudio.providers import Endpoint, faults
from swarmstudio.providers.server import ServerFault
from swarmstudio.text import shorten, storable

REPORT_SECONDS = 0.5


@transaction.atomic
def start(connection: Connection, model: str) -> Pull:
    """Ollama keeps what it has fetched, so starting a download that broke off carries it on."""
    if connection.provider != "ollama":
        raise Refused("Only an Ollama server can pull models.")
    endpoint, connection = catalog.usable_endpoint(connection), directory.saved(connection)
    for earlier in connection.pulls.filter(model=model):
        if not earlier.running:
            earlier.delete()
    pull, is_new = connection.pulls.get_or_create(model=model)
    if is_new:
        transaction.on_commit(threading.Thread(target=_Download(pull, endpoint).follow, daemon=True).start)
    return pull


class _Download:
    def __init__(self, pull: Pull, endpoint: Endpoint) -> None:
        self._pull = pull
        self._endpoint = endpoint
        self._news: dict[str, Any] = {}

    def follow(self) -> None:
        # The loop runs in slices because the ORM may not be used while it does. Leaving the runner cancels the task.
        with asyncio.Runner() as runner:
            task = runner.get_loop().create_task(self._fetch())
            while not task.done():
                runner.run(asyncio.wait([task], timeout=REPORT_SECONDS))
                if not self._report():
                    return
            task.result()
        if "problem" not in self._news:
            actions.adopt_only_model(actions.check_connection(self._pull.connection))
            self._news["done"] = True
            self._report()

    async def _fetch(self) -> None:
        from swarmstudio.providers.ollama.server import OllamaServer  # its client library is slow to load

        layers: dict[str | None, tuple[int, int]] = {}
        try:
            async with aclosing(OllamaServer(self._endpoint).pull(self._pull.model)) as reports:
                async for report in reports:
                    if report.total:
                        layers[report.digest] = (report.completed or 0, report.total)
                    self._news = {
                        "step": "downloading" if report.total else shorten(storable(report.status or ""), 200),
                        "completed": sum(completed for completed, _ in layers.values()),
                        "total": sum(total for _, total in layers.values()),
                    }
        except ServerFault as fault:
            self._news["problem"] = faults.quote(fault, self._endpoint)

    def _report(self) -> bool:
        """False once the row is gone, which is how a download is stopped."""
        try:
            return bool(Pull.objects.filter(pk=self._pull.pk).update(heard=timezone.now(), **self._news))
        finally:
            db.connection.close()
