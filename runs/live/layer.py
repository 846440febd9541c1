"""The channel layer, from any loop of the process. Nothing here raises when Redis is down."""

import asyncio
import logging
from collections.abc import AsyncIterator
from typing import Any

from channels.layers import get_channel_layer
from django.conf import settings

logger = logging.getLogger(__name__)

Message = dict[str, Any]
WORKERS = "workers"
RETRY_SECONDS = 0.25

_home: asyncio.AbstractEventLoop | None = None


def attach(loop: asyncio.AbstractEventLoop) -> None:
    """Name the web server's loop. The in-memory layer wakes its listeners only when it is used from there."""
    global _home
    _home = loop


async def new_channel() -> str:
    while True:
        if channel := await _try("new_channel"):
            return str(channel)
        await asyncio.sleep(RETRY_SECONDS)


async def messages(channel: str) -> AsyncIterator[Message]:
    while True:
        if message := await _try("receive", channel):
            yield message
        else:
            await asyncio.sleep(RETRY_SECONDS)


async def join(group: str, channel: str) -> None:
    await _try("group_add", group, channel)


async def send(channel: str, message: Message) -> None:
    await _try("send", channel, message)


async def broadcast(group: str, message: Message) -> None:
    await _try("group_send", group, message)


async def _try(method: str, *arguments: object) -> Any:
    call = getattr(get_channel_layer(), method)
    try:
        if settings.REDIS_URL or _home is asyncio.get_running_loop():
            return await call(*arguments)
        if _home and not _home.is_closed():
            return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call(*arguments), _home))
    except Exception as error:
        logger.debug("The channel layer failed to %s: %r", method, error)
    return None
