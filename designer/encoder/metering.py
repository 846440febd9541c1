"""Charging embedding calls to the user whose work they are, within their monthly cap."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from swarmstudio import bounded
from swarmstudio.database.connections import retry_during_outage
from swarmstudio.encoders import EncoderError
from swarmstudio.engine.ports import Usage
from swarmstudio.errors import Refused
from swarmstudio.jobs import outbox
from swarmstudio.providers import ModelSetup, prices
from swarmstudio.text import estimate_tokens


@asynccontextmanager
async def charged(setup: ModelSetup, texts: Sequence[str]) -> AsyncIterator[None]:
    """Spending is kept in `runs`, which this package may not import."""
    user = bounded.working_for()
    tariff = await asyncio.to_thread(prices.tariff, setup.price, setup.url, setup.model)
    dollars = prices.cost(tariff, Usage(sum(map(estimate_tokens, texts)), 0))
    if user is None or not dollars:
        yield
        return
    try:
        await retry_during_outage(outbox.do_now, "runs.require_room_under_cap", user)
    except Refused as refusal:
        raise EncoderError(refusal.message) from None
    yield
    await retry_during_outage(outbox.do_now, "runs.charge", f"{user} {dollars!r}")
