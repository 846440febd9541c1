"""Having an Ollama server download a model. Progress goes to the database, so any tab or process can show it."""

import asyncio
from contextlib import aclosing
from functools import partial
from typing import Any

from django.db import transaction

from designer.connections import actions, catalog, directory
from designer.connections.models import Connection, Pull
from swarmstudio.database.connections import call_and_give_back, retry_during_outage
from swarmstudio.errors import Refused
from swarmstudio.jobs import outbox
from swarmstudio.providers import Endpoint, faults
from swarmstudio.providers.server import ServerFault
from swarmstudio.text import shorten, storable

JOB = "connections.pull"
REPORT_SECONDS = 0.5


@transaction.atomic
def start(connection: Connection, model: str) -> Pull:
    """Ollama keeps what it has fetched, so starting a download that broke off carries it on."""
    if connection.provider != "ollama":
        raise Refused("Only an Ollama server can pull models.")
    catalog.usable_endpoint(connection)
    connection = directory.saved(connection)
    for earlier in connection.pulls.filter(model=model):
        if not earlier.running:
            earlier.delete()
    pull, is_new = connection.pulls.get_or_create(model=model)
    if is_new:
        outbox.add(JOB, pull.pk, owner=connection.name)
    return pull


async def download(pull_id: int) -> None:
    if pull := await retry_during_outage(Pull.objects.select_related("connection").filter(pk=pull_id).first):
        await _Download(pull, pull.connection.endpoint).follow()


def fail(pull_id: int, problem: str) -> None:
    Pull.objects.filter(pk=pull_id).update(problem=problem)


class _Download:
    def __init__(self, pull: Pull, endpoint: Endpoint) -> None:
        self._pull = pull
        self._endpoint = endpoint
        self._news: dict[str, Any] = {"step": pull.step}

    async def follow(self) -> None:
        fetching = asyncio.create_task(self._fetch())
        try:
            while not fetching.done():
                await asyncio.wait([fetching], timeout=REPORT_SECONDS)
                if not await self._report():
                    return
            fetching.result()
        finally:
            fetching.cancel()
        if "problem" not in self._news:
            await asyncio.to_thread(call_and_give_back, self._list_models)
            self._news["done"] = True
            await self._report()

    def _list_models(self) -> None:
        """In a thread of its own, because it waits for the server."""
        actions.adopt_only_model(actions.check_connection(self._pull.connection))

    async def _fetch(self) -> None:
        from swarmstudio.providers.formats.ollama.server import OllamaServer  # its client library is slow to load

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

    async def _report(self) -> bool:
        """False once the row is gone, which is how a download is stopped."""
        return bool(await retry_during_outage(partial(Pull.objects.filter(pk=self._pull.pk).update, **self._news)))
