"""Ollama, through its own API: the OpenAI-compatible one cannot set the context size or forbid cutting the prompt."""

import json
import re
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager

import httpx
import ollama
from pydantic_core import to_json

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import (
    AssistantMessage,
    Message,
    ModelError,
    Stream,
    ToolCall,
    ToolMessage,
    Usage,
    UserMessage,
)
from swarmstudio.engine.spec import Settings
from swarmstudio.providers import wire
from swarmstudio.providers.clients import Clients, http_options
from swarmstudio.providers.server import Broken, Chat, Facts, ReplyEnd, ServerFault, Unreachable, describe
from swarmstudio.providers.setup import Endpoint

# Every request names its context size, because a server does not tell its default and older ones cut to it unseen.
DEFAULT_WINDOW = 8192
_PULL_SILENCE_SECONDS = 600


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
        if endpoint.key:
            self._client.headers["authorization"] = f"Bearer {endpoint.key}"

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
        return Facts(shown.capabilities is None or "tools" in shown.capabilities, window, trained)

    def window(self, facts: Facts, settings: Settings) -> int:
        wanted = settings.num_ctx or facts.window or DEFAULT_WINDOW
        return min(wanted, facts.largest_window or wanted)

    def body(self, chat: Chat, facts: Facts, refused: set[str]) -> Json:
        settings = chat.settings
        options = settings.model_dump(exclude_none=True, exclude={"max_tokens", "reasoning_effort"})
        options["num_ctx"] = self.window(facts, settings)
        _refuse_what_cannot_fit(chat, options["num_ctx"])
        if settings.max_tokens:
            options["num_predict"] = settings.max_tokens
        body: Json = {"model": chat.model, "stream": True, "truncate": False, "shift": False, "options": options}
        if settings.reasoning_effort:
            body["think"] = False if settings.reasoning_effort == "none" else settings.reasoning_effort
        leading = [{"role": "system", "content": chat.system}] if chat.system else []
        body["messages"] = [*leading, *map(_message, chat.messages)]
        if chat.tools:
            body["tools"] = [describe(tool) for tool in chat.tools]
        if chat.schema is not None:
            body["format"] = chat.schema
        return body

    async def send(self, body: Json, stream: Stream) -> ReplyEnd:
        client = await _clients.at(self._endpoint)
        ending, done = ReplyEnd(), False
        with wire.expecting("a chat reply"):
            async with aclosing(client.pieces("/api/chat", body, silence=None)) as pieces:
                async for piece in pieces:
                    _take(piece, ending, stream)
                    done = done or bool(piece.get("done"))
        if not done:
            raise Broken("the stream ended before it was done")
        return ending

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


def _refuse_what_cannot_fit(chat: Chat, window: int) -> None:
    """A server that does not know `truncate` would cut it unseen. Every word takes a token at the least."""
    words = sum(len(text.split()) for text in (chat.system, *(message.text for message in chat.messages)))
    if words > window:
        raise ModelError(f"They have {words:,} words, and it holds {window:,} tokens.", "overflow")


def _message(message: Message) -> Json:
    match message:
        case UserMessage():
            return {"role": "user", "content": message.text}
        case ToolMessage():
            return {"role": "tool", "content": message.text, "tool_name": message.name, "tool_call_id": message.call_id}
        case AssistantMessage(calls=()):
            return {"role": "assistant", "content": message.text}
        case AssistantMessage():
            calls = [
                {"id": call.id, "function": {"name": call.name, "arguments": json.loads(call.arguments)}}
                for call in message.calls
            ]
            thinking = {"thinking": message.reasoning} if message.reasoning else {}
            return {"role": "assistant", "content": message.text, **thinking, "tool_calls": calls}


def _take(piece: Json, ending: ReplyEnd, stream: Stream) -> None:
    message = piece.get("message") or {}
    if thinking := message.get("thinking"):
        stream("reasoning", thinking)
    if content := message.get("content"):
        stream("text", content)
    for call in message.get("tool_calls") or ():
        arguments = call["function"].get("arguments") or {}
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        ending.calls.append(ToolCall(str(call.get("id") or ""), str(call["function"].get("name") or ""), text))
    if piece.get("done"):
        ending.cut_off = piece.get("done_reason") == "length"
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
