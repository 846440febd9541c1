"""Ollama, through its own API: the OpenAI-compatible one cannot set the context size or forbid cutting the prompt."""

import json
import re
from collections import deque
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing, contextmanager, suppress
from dataclasses import replace
from typing import Any

import httpx
import ollama
from pydantic_core import to_json

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Stream, ToolCall, Usage
from swarmstudio.engine.spec import Settings
from swarmstudio.providers.adaptations import IMAGES
from swarmstudio.providers.formats.ollama import request
from swarmstudio.providers.server import Broken, Chat, Facts, Heard, ReplyEnd, ServerFault, Unreachable, WireBody
from swarmstudio.providers.setup import Endpoint
from swarmstudio.providers.transport import wire
from swarmstudio.providers.transport.clients import Clients, headers_for, http_options

# An older server cuts a long prompt without a word, and does not tell its context size. So it is told one.
_OBEYS_TRUNCATE = (0, 13)
_TRUNCATE = "truncate"
_WINDOW_OF_OLDER = 8192
_PULL_SILENCE_SECONDS = 600
# Ollama stops a model that has written one token about 30 times, and then ends the stream with no last line.
_STUCK_AFTER = 25


class _OllamaClient(ollama.AsyncClient):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(
            endpoint.url,
            timeout=httpx.Timeout(wire.METADATA_SECONDS, connect=wire.CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
            **http_options(endpoint),
        )
        # The library attaches OLLAMA_API_KEY to any host.
        self._client.headers.pop("authorization", None)
        key = {"authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
        self._client.headers.update(headers_for(endpoint, key))

    async def version(self) -> tuple[int, ...]:
        """Empty if the server does not say, as behind some proxies, or is a build with no number."""
        found = re.search(r'"version":\s*"(\d{1,4})\.(\d{1,4})', (await self._client.get("/api/version")).text)
        return tuple(map(int, found.groups())) if found and found.groups() != ("0", "0") else ()

    async def pieces(self, path: str, body: Json, silence: float | None) -> AsyncGenerator[Json]:
        """A streamed answer as plain JSON. The library's types lack `truncate`, call ids and nested schemas."""
        timeout = httpx.Timeout(silence, connect=wire.CONNECT_SECONDS)
        with _as_faults(Unreachable):
            async with self._client.stream("POST", path, content=to_json(body), timeout=timeout) as response:
                with _as_faults(Broken), wire.expecting("an answer of Ollama's"):
                    if not response.is_success or "html" in response.headers.get("content-type", ""):
                        raise wire.refusal(response.status_code, await response.aread(), response.headers)
                    async for lines in wire.lines(response.aiter_bytes()):
                        for line in filter(bytes.strip, lines):
                            yield wire.parse(line)


_clients = Clients(_OllamaClient)


class OllamaServer:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    async def models(self) -> list[str]:
        client = await _clients.at(self._endpoint)
        with _as_faults(Unreachable), wire.expecting("a list of models"):
            return [entry.model for entry in (await client.list()).models if entry.model]

    async def facts(self, model: str) -> Facts:
        client = await _clients.at(self._endpoint)
        with _as_faults(Unreachable), wire.expecting("a model's description"):
            shown = await client.show(model)
        lengths = (value for key, value in (shown.modelinfo or {}).items() if key.endswith(".context_length"))
        trained = wire.count(next(lengths, None))
        chosen = re.search(r"^num_ctx\s+(\d+)", shown.parameters or "", re.MULTILINE)
        window = int(chosen[1]) if chosen else trained if model.endswith("cloud") else None
        can = ("tools", "vision") if shown.capabilities is None else shown.capabilities
        facts = Facts("tools" in can, window, trained, lacks=frozenset(() if "vision" in can else [IMAGES]))
        return facts if window else await self._with_servers_window(facts, model)

    async def _with_servers_window(self, facts: Facts, model: str) -> Facts:
        """The server's own context size, which it tells only for a model that is loaded."""
        client = await _clients.at(self._endpoint)
        with _as_faults(Unreachable):
            if () < await client.version() < _OBEYS_TRUNCATE:
                return replace(facts, window=_WINDOW_OF_OLDER, lacks=facts.lacks | {_TRUNCATE})
        with suppress(ServerFault), _as_faults(Unreachable), wire.expecting("a list of loaded models"):
            sizes = {loaded.model: loaded.context_length for loaded in (await client.ps()).models}
            size = wire.count(sizes.get(model) or sizes.get(f"{model}:latest"))
            return replace(facts, window=size or None, provisional=not size)
        return facts

    def window(self, facts: Facts, settings: Settings) -> int | None:
        return min(filter(None, (settings.num_ctx or facts.window, facts.largest_window)), default=None)

    def body(self, chat: Chat, facts: Facts) -> WireBody:
        is_told = chat.settings.num_ctx or _TRUNCATE in facts.lacks
        return request.write(chat, self.window(facts, chat.settings) if is_told else None)

    async def send(self, body: WireBody, stream: Stream, heard: Heard) -> ReplyEnd:
        client = await _clients.at(self._endpoint)
        ending, done = ReplyEnd(), False
        latest = deque[str](maxlen=_STUCK_AFTER)
        with wire.expecting("a chat reply"):
            async with aclosing(client.pieces("/api/chat", body.json, silence=None)) as pieces:
                async for piece in pieces:
                    heard()
                    _take(piece, ending, stream)
                    done = done or bool(piece.get("done"))
                    message = piece.get("message") or {}
                    latest.append(str(message.get("content") or message.get("thinking") or "").strip())
        if not done and len(latest) == _STUCK_AFTER and len(set(latest)) == 1:
            ending.cut_off = True
        elif not done:
            raise Broken("the stream ended before it was done")
        return ending

    async def embed(self, model: str, texts: Sequence[str]) -> list[Any]:
        client = await _clients.at(self._endpoint)
        answer = [piece async for piece in client.pieces("/api/embed", {"model": model, "input": texts}, None)]
        with wire.expecting("a list of vectors"):
            return list(answer[0]["embeddings"])

    async def pull(self, model: str) -> AsyncGenerator[ollama.ProgressResponse]:
        client = await _clients.at(self._endpoint)
        status = None
        async with aclosing(client.pieces("/api/pull", {"model": model}, _PULL_SILENCE_SECONDS)) as pieces:
            async for piece in pieces:
                with wire.expecting("a report of progress"):
                    progress = ollama.ProgressResponse(**piece)
                status = progress.status
                yield progress
        if status != "success":
            raise Broken("the download ended before it was done")


def _take(piece: Json, ending: ReplyEnd, stream: Stream) -> None:
    message = piece.get("message") or {}
    if thinking := message.get("thinking"):
        stream("reasoning", thinking)
    if content := message.get("content"):
        stream("text", content)
    for call in message.get("tool_calls") or ():
        arguments = call["function"].get("arguments") or {}
        text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        ending.calls.append(ToolCall(str(call.get("id") or ""), str(call["function"].get("name") or ""), text))
    if piece.get("done"):
        ending.finish_reason = str(piece.get("done_reason") or "")
        ending.cut_off = ending.finish_reason == "length"
        ending.usage = Usage(wire.count(piece.get("prompt_eval_count")), wire.count(piece.get("eval_count")))


@contextmanager
def _as_faults(lost: type[ServerFault]) -> Iterator[None]:
    try:
        yield
    except ollama.ResponseError as error:
        raise ServerFault(str(error.error), error.status_code) from None
    except ConnectionError as error:
        # The library has one sentence for every failure to connect, a bad certificate too.
        cause = str(error.__context__)
        raise lost(cause if "SSL" in cause else "nothing answers there") from None
    except httpx.HTTPError as error:
        raise lost(str(error) or type(error).__name__) from None
