"""Reading what a model server sends, the same way for every provider."""

import json
import math
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from swarmstudio.engine.events import Json
from swarmstudio.providers.server import Broken, ServerFault

CONNECT_SECONDS = 10
METADATA_SECONDS = 10
MAX_STREAM_BYTES = 100_000_000
_MOST_TOKENS = 100_000_000


async def lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[list[bytes]]:
    """Whole lines, as many as have come. The clients' own readers also split at U+2028, in the middle of JSON."""
    unfinished: list[bytes] = []
    size = 0
    async for chunk in chunks:
        size += len(chunk)
        if size > MAX_STREAM_BYTES:
            raise ServerFault(f"the reply passed {MAX_STREAM_BYTES // 1_000_000} MB without ending", 400)
        whole, newline, rest = chunk.rpartition(b"\n")
        if newline:
            yield b"".join([*unfinished, whole]).split(b"\n")
            unfinished.clear()
        unfinished.append(rest)
    yield [b"".join(unfinished)]


def parse(line: bytes) -> Json:
    """One piece of a stream. An error may come in place of any piece, long after the status said 200."""
    piece: Json = json.loads(line.decode(errors="replace"), strict=False)
    if piece.get("error") or piece.get("object") == "error":
        words, code = _explanation(piece)
        status = next((int(word) for word in code.split() if word.isdecimal() and 400 <= int(word) < 600), None)
        raise ServerFault(words, status, code=code)
    return piece


@contextmanager
def expecting(what: str) -> Iterator[None]:
    """Around code that reads a server's JSON as its format promises it."""
    try:
        yield
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
        raise Broken(f"it is not {what} ({error})") from error


def refusal(status: int, content: bytes, headers: Mapping[str, str]) -> ServerFault:
    words, code = content[:20_000].decode(errors="replace"), ""
    with suppress(ValueError, RecursionError):
        words, code = _explanation(json.loads(words))
    if "location" in headers:
        words = f"it has moved to {headers['location']}"
    elif "html" in headers.get("content-type", "") and words.lstrip().startswith("<"):
        words = "a web page came in place of a model server's answer"
    return ServerFault(words, status, code=code, retry_after=_retry_after(headers))


def _explanation(error: Any) -> tuple[str, str]:
    """The message and codes of an error, in any of the shapes that servers give it."""
    match error:
        case [{"error": _} as first, *_]:
            return _explanation(first)
        case {"error": dict() as inner}:
            return _explanation(inner)
        case {"message": str(words)} | {"error": str(words)} | {"detail": str(words)}:
            codes = (error.get(key) for key in ("code", "type", "param"))
            # A gateway's own message says little; that of the provider behind it is passed along.
            behind = error["metadata"].get("raw", "") if isinstance(error.get("metadata"), dict) else ""
            return f"{words} {behind}".strip(), " ".join(str(code) for code in codes if code)
    return json.dumps(error, ensure_ascii=False), ""


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[name]) * unit) < math.inf:
                return seconds
    with suppress(KeyError, ValueError, TypeError):
        return max(0, (parsedate_to_datetime(headers["retry-after"]) - datetime.now(UTC)).total_seconds())
    return None


def count(value: object) -> int | None:
    """A number of tokens, or None for anything that cannot be one."""
    return int(value) if isinstance(value, int | float) and 0 <= value <= _MOST_TOKENS else None
