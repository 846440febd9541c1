"""OpenAI, and every server that speaks its chat completions format."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import aiohttp
import httpx2
import openai
from pydantic_core import to_json

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Stream
from swarmstudio.engine.spec import Settings
from swarmstudio.providers import prices, wire
from swarmstudio.providers.clients import Clients, http_options
from swarmstudio.providers.openai import chat_format
from swarmstudio.providers.openai.chat_stream import Chunks
from swarmstudio.providers.server import Broken, Chat, Facts, ReplyEnd, ServerFault, Unreachable
from swarmstudio.providers.setup import Endpoint


def _pool(url: str) -> httpx2.Limits:
    """It has no cap, which would queue calls unseen."""
    # Many servers drop a connection after 5 idle seconds, and llama.cpp does at once though it offers to keep it.
    # So one is kept only to save a TLS handshake. With 0 seconds, aiohttp would never get round to closing it.
    return httpx2.Limits(max_connections=0, keepalive_expiry=4 if url.startswith("https") else 1e-6)


class _Client(openai.AsyncOpenAI):
    """Takes nothing from the environment, where the library looks for keys, an organisation and extra headers."""

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(
            base_url=endpoint.url,
            api_key=endpoint.key,
            admin_api_key="",
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=wire.CONNECT_SECONDS),
            http_client=openai.DefaultAioHttpClient(limits=_pool(endpoint.url), **http_options(endpoint)),
        )

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "swarmstudio"}


_clients = Clients(_Client)


class OpenAIServer:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._options: openai.RequestOptions = {} if endpoint.key else {"headers": {"Authorization": openai.omit}}

    async def models(self) -> list[str]:
        listing = await self._get("/models")
        with wire.expecting("a list of models"):
            entries = listing if isinstance(listing, list) else listing["data"]
            # Gemini lists its models under a prefix that no price list or guide uses.
            return [entry["id"].removeprefix("models/" * ("gemini" in entry["id"])) for entry in entries]

    async def facts(self, model: str) -> Facts:
        """llama.cpp ignores tools that a model's template lacks, with no error; only its /props says so."""
        if prices.listing(self._endpoint.url, model):
            return Facts()
        try:
            props = await self._get(self._endpoint.url.removesuffix("/v1") + "/props", model=model)
            with wire.expecting("llama.cpp's properties"):
                tools = props.get("chat_template_caps", {}).get("supports_tools", True)
                return Facts(bool(tools), wire.count(props["default_generation_settings"].get("n_ctx")) or None)
        except ServerFault as fault:
            if isinstance(fault, Unreachable) or fault.status == 503:
                raise
            return Facts()

    def window(self, facts: Facts, settings: Settings) -> int | None:
        return min(filter(None, (facts.window, settings.num_ctx)), default=None)

    def body(self, chat: Chat, facts: Facts, refused: set[str]) -> Json:
        return chat_format.request(chat, self._endpoint.url, refused)

    async def send(self, body: Json, stream: Stream) -> ReplyEnd:
        client = await _clients.at(self._endpoint)
        # Bytes in and bytes out: the library's typed messages and chunks would more than double the CPU of a call.
        with _as_faults(Unreachable):
            response = await client.post(
                "/chat/completions", cast_to=httpx2.Response, content=to_json(body), options=self._options, stream=True
            )
        try:
            with _as_faults(Broken), wire.expecting("a chat completion"):
                return await _read(response, Chunks(stream))
        finally:
            await response.aclose()

    async def _get(self, path: str, **query: str) -> Any:
        client = await _clients.at(self._endpoint)
        options: openai.RequestOptions = {**self._options, "params": query, "timeout": wire.METADATA_SECONDS}
        with _as_faults(Unreachable):
            response = await client.get(path, cast_to=httpx2.Response, options=options)
        try:
            return response.json()
        except ValueError:
            raise wire.refusal(response.status_code, response.content, response.headers) from None


async def _read(response: httpx2.Response, chunks: Chunks) -> ReplyEnd:
    if "html" in response.headers.get("content-type", ""):
        raise wire.refusal(response.status_code, await response.aread(), response.headers)
    unframed: list[bytes] = []
    async for lines in wire.lines(response.aiter_bytes()):
        for line in lines:
            if not line.startswith(b"data:"):
                unframed.append(line)
            elif (data := line[5:].strip()) and data != b"[DONE]":
                chunks.add(wire.parse(data))
    # Some gateways ignore `stream`, or send an error as bare JSON.
    if (whole := b"".join(unframed).strip().removeprefix(b"error:").lstrip()).startswith(b"{"):
        chunks.add(wire.parse(whole))
    return chunks.ending()


@contextmanager
def _as_faults(lost: type[ServerFault]) -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        raise wire.refusal(error.status_code, error.response.content, error.response.headers) from None
    except (openai.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError, OSError) as error:
        cause = error.__cause__ or error
        raise lost(str(cause) or type(cause).__name__) from None
