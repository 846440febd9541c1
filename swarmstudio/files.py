"""A run's files, wherever their bytes are kept: their names and limits, and how a model is shown them."""

import asyncio
import base64
import hashlib
import re
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from cachetools import TTLCache

from swarmstudio import readers
from swarmstudio.engine.events import FileRef
from swarmstudio.engine.ports import FileError, Image
from swarmstudio.errors import Refused
from swarmstudio.text import storable

MOST_A_MESSAGE = 20
MOST_MADE = 100
NAME_LENGTH = 200

# By their first bytes, since providers refuse an image that is not of the type that it is said to be.
_IMAGES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}
_UNSEEN = re.compile(r"[\s\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069]+")


def describe(name: str, data: bytes) -> FileRef:
    """A new file, under a name that is safe to show and to save. Raises Refused."""
    name = _UNSEEN.sub(" ", storable(re.split(r"[/\\]", name)[-1])).strip(" .")[-NAME_LENGTH:] or "file"
    if len(data) > readers.MAX_BYTES:
        raise Refused(f"{name} is larger than the limit of {readers.MAX_BYTES // 1_000_000} MB.", 413, "too_large")
    if not data:
        raise Refused(f"{name} is empty.", code="empty_file")
    image = next((kind for kind, start in _IMAGES.items() if re.match(start, data)), "")
    return FileRef(id=str(uuid4()), name=name, size=len(data), image=image)


def read_path(path: Path, most: int = readers.MAX_BYTES, called: str = "") -> bytes:
    """Reads at most one byte past `most`, so that the caller can refuse a large file without reading it all."""
    try:
        with path.open("rb") as file:
            return file.read(most + 1)
    except OSError as error:
        raise Refused(f"{called or path} cannot be read: {error.strerror}.") from None


def check_attached(count: int) -> None:
    if count > MOST_A_MESSAGE:
        raise Refused(f"A message can have at most {MOST_A_MESSAGE} files.", 413, "too_large")


def check_made(count: int) -> None:
    if count > MOST_MADE:
        raise Refused(f"A run can make at most {MOST_MADE} files.", 413, "too_large")


@dataclass(frozen=True)
class _Opened:
    content: str
    media_type: str = "text/plain"


# Each run of a thread, and each of an eval, is shown the same files again.
_recent = TTLCache[object, _Opened](64_000_000, ttl=3600, getsizeof=lambda opened: sys.getsizeof(opened.content) + 1000)
_recent_lock = threading.Lock()


async def _as_text(name: str, data: bytes) -> _Opened:
    reading = await readers.aread(name, data)
    return _Opened(f"({reading.note})\n\n{reading.text}" if reading.note else reading.text)


async def _as_image(name: str, data: bytes) -> _Opened:
    media_type, fitted = await readers.fit_image(data)
    return _Opened(base64.b64encode(fitted).decode(), media_type)


class ReadableFiles(ABC):
    """The part of the engine's `Files` port that follows from a file's bytes."""

    @abstractmethod
    async def data(self, file: FileRef) -> bytes: ...

    async def text(self, file: FileRef) -> str:
        return (await self._opened(file, _as_text)).content

    async def image(self, file: FileRef) -> Image:
        opened = await self._opened(file, _as_image)
        return Image(file.id, file.name, opened.media_type, opened.content)

    async def _opened(self, file: FileRef, read: Callable[[str, bytes], Awaitable[_Opened]]) -> _Opened:
        data = await self.data(file)
        key = ((await asyncio.to_thread(hashlib.sha256, data)).digest(), file.name, read)
        with _recent_lock:
            opened = _recent.get(key)
        if opened is None:
            try:
                opened = await read(file.name, data)
            except readers.Unreadable as error:
                raise FileError(str(error)) from None
            with _recent_lock, suppress(ValueError):  # it is larger than the cache
                _recent[key] = opened
        return opened
