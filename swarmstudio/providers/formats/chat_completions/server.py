"""Every server that speaks OpenAI's chat completions format."""

from collections.abc import Sequence
from typing import Any

import openai

from swarmstudio.engine.ports import Stream
from swarmstudio.engine.spec import Settings
from swarmstudio.providers import prices
from swarmstudio.providers.formats.chat_completions import request
from swarmstudio.providers.formats.chat_completions.stream import Chunks
from swarmstudio.providers.profiles import profile_of
from swarmstudio.providers.server import Chat, Facts, Heard, ReplyEnd, ServerFault, Unreachable, WireBody
from swarmstudio.providers.setup import Endpoint
from swarmstudio.providers.transport import sdk, wire
from swarmstudio.providers.transport.clients import Clients, headers_for


class _OpenAIClient(openai.AsyncOpenAI):
    """Takes nothing from the environment, where the library looks for keys, an organisation and extra headers."""

    def __init__(self, endpoint: Endpoint, keeps_connections: bool) -> None:
        self._headers = headers_for(endpoint, sdk.HEADERS)
        super().__init__(
            base_url=endpoint.url,
            api_key=endpoint.key,
            admin_api_key="",
            max_retries=0,
            timeout=sdk.TIMEOUT,
            http_client=openai.DefaultAioHttpClient(**sdk.pool_options(endpoint, keeps_connections)),
        )

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return {**self._headers}


_clients = Clients(_OpenAIClient)


class ChatCompletionsServer:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._api = sdk.Api(endpoint, _clients, openai)

    async def models(self) -> list[str]:
        if "//openrouter.ai/" in self._endpoint.url:
            await self._api.get("/key")  # its list of models is public, so that alone would pass any key
        listing = await self._api.get("/models")
        with wire.expecting("a list of models"):
            entries = listing if isinstance(listing, list) else listing["data"]
            # Gemini lists its models under a prefix that no price list or guide uses.
            return [entry["id"].removeprefix("models/" * ("gemini" in entry["id"])) for entry in entries]

    async def facts(self, model: str) -> Facts:
        """llama.cpp ignores tools that a model's template lacks, with no error; only its /props says so."""
        if profile_of(self._endpoint).hosted or prices.listing(self._endpoint.url, model):
            return Facts()
        try:
            props = await self._api.get(self._endpoint.url.removesuffix("/v1") + "/props", model=model)
            with wire.expecting("llama.cpp's properties"):
                tools = props.get("chat_template_caps", {}).get("supports_tools", True)
                return Facts(bool(tools), wire.count(props["default_generation_settings"].get("n_ctx")) or None)
        except ServerFault as fault:
            if isinstance(fault, Unreachable) or fault.status == 503:
                raise
            return Facts()

    def window(self, facts: Facts, settings: Settings) -> int | None:
        return min(filter(None, (facts.window, settings.num_ctx)), default=None)

    def body(self, chat: Chat, facts: Facts) -> WireBody:
        return request.write(chat)

    async def send(self, body: WireBody, stream: Stream, heard: Heard) -> ReplyEnd:
        return await self._api.stream("/chat/completions", body.json, Chunks(stream), heard)

    async def embed(self, model: str, texts: Sequence[str]) -> list[Any]:
        answer = await self._api.post("/embeddings", {"model": model, "input": texts, "encoding_format": "float"})
        with wire.expecting("a list of vectors"):
            return [row["embedding"] for row in sorted(answer["data"], key=lambda row: row.get("index") or 0)]
