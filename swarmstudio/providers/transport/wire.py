"""Reading what a model server sends, the same way for every provider."""

import json
import math
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from pydantic_core import from_json

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Usage
from swarmstudio.providers.server import Broken, ServerFault

CONNECT_SECONDS = 10
METADATA_SECONDS = 10
MAX_STREAM_BYTES = 100_000_000
MAX_LINE_BYTES = 8_000_000
_MOST_TOKENS = 100_000_000


async def lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[list[bytes]]:
    """Whole lines, as many as have come. The clients' own readers also split at U+2028, in the middle of JSON."""
    unfinished: list[bytes] = []
    size = length = 0
    async for chunk in chunks:
        size += len(chunk)
        if size > MAX_STREAM_BYTES:
            raise ServerFault(f"the reply passed {MAX_STREAM_BYTES // 1_000_000} MB without ending", 400)
        whole, newline, rest = chunk.rpartition(b"\n")
        length = len(rest) if newline else length + len(rest)
        if length > MAX_LINE_BYTES:
            raise ServerFault(f"one line of the reply passed {MAX_LINE_BYTES // 1_000_000} MB without ending", 400)
        if newline:
            yield b"".join([*unfinished, whole]).split(b"\n")
            unfinished.clear()
        unfinished.append(rest)
    yield [b"".join(unfinished)]


def parse(line: bytes) -> Json:
    """One piece of a stream. An error may come in place of any piece, long after the status said 200."""
    try:
        piece: Json = from_json(line)
    except ValueError:  # Several times slower, but it takes control characters and half of an emoji.
        piece = json.loads(line.decode(errors="replace"), strict=False)
    if piece.get("error") or piece.get("object") == "error" or piece.get("type") == "error":
        raise stream_fault(piece)
    return piece


def stream_fault(piece: Json) -> ServerFault:
    words, code = _explanation(piece)
    numbers = (int(word) for word in code.split() if word.isdecimal() and 400 <= int(word) < 600)
    invalid = "invalid_request_error" in code or "invalid_prompt" in code
    fault = ServerFault(words, next(numbers, 400 if invalid else None), code=code)
    fault.generation = _generation(piece)
    return fault


@contextmanager
def expecting(what: str) -> Iterator[None]:
    """Around code that reads a server's JSON as its format promises it."""
    try:
        yield
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
        raise Broken(f"it is not {what} ({error})") from error


def refusal(status: int, content: bytes, headers: Mapping[str, str]) -> ServerFault:
    words, code, generation = content[:20_000].decode(errors="replace"), "", ""
    with suppress(ValueError, RecursionError):
        error = json.loads(words)
        (words, code), generation = _explanation(error), _generation(error)
    if "location" in headers:
        words = f"it has moved to {headers['location']}"
    elif "html" in headers.get("content-type", "") and words.lstrip().startswith("<"):
        words = "a web page came in place of a model server's answer"
    fault = ServerFault(words, status, code=code, retry_after=_retry_after(headers))
    fault.generation = generation
    return fault


def _generation(error: Any) -> str:
    match error:
        case {"error": {"failed_generation": str(written)}}:
            return written
    return ""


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


def usage(counts: Json, sent: str, written: str) -> Usage:
    """As OpenAI's two formats give it. They differ in their words for what was sent and what was written."""
    prompt, completion = count(counts.get(f"{sent}_tokens")), count(counts.get(f"{written}_tokens"))
    if not prompt:
        # No prompt is empty, so zeros are a server's way of not counting.
        return Usage(None, completion or None)
    # Gemini and xAI bill reasoning as output, and count it only in the total.
    if completion is not None and (total := count(counts.get("total_tokens"))):
        completion = max(completion, total - prompt)
    details = counts.get(f"{sent}_tokens_details") or {}
    cached = min(count(details.get("cached_tokens") or counts.get("prompt_cache_hit_tokens")) or 0, prompt)
    stored = min(count(details.get("cache_write_tokens")) or 0, prompt - cached)
    thought = count((counts.get(f"{written}_tokens_details") or {}).get("reasoning_tokens")) or 0
    return Usage(prompt, completion, cached, stored, thought, _reported_cost(counts))


def _reported_cost(counts: Json) -> float | None:
    if (ticks := _dollars(counts.get("cost_in_usd_ticks"))) is not None:
        return ticks / 10**10  # xAI
    cost = _dollars(counts.get("cost"))
    # With a key of your own, OpenRouter's cost is only its fee.
    if cost is not None and counts.get("is_byok"):
        return cost + (_dollars((counts.get("cost_details") or {}).get("upstream_inference_cost")) or 0)
    return cost


def _dollars(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < 10**15 else None
