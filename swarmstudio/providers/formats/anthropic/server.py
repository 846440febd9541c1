"""Anthropic, through its own API: the compatible one has no prompt caching, and does not return thinking."""

from urllib.parse import quote

import anthropic

from swarmstudio.engine.ports import Stream
from swarmstudio.engine.spec import Settings
from swarmstudio.providers import adaptations
from swarmstudio.providers.formats.anthropic import request
from swarmstudio.providers.formats.anthropic.stream import MessageEvents
from swarmstudio.providers.server import Chat, Facts, Heard, ReplyEnd, WireBody
from swarmstudio.providers.setup import Endpoint
from swarmstudio.providers.transport import sdk, wire
from swarmstudio.providers.transport.clients import Clients, headers_for

# The version that `request` and `stream` are written for, whichever the installed library would choose.
_VERSION = "2023-06-01"


class _AnthropicClient(anthropic.AsyncAnthropic):
    """Takes nothing from the environment, where the library looks for keys, profiles and extra headers."""

    def __init__(self, endpoint: Endpoint, keeps_connections: bool) -> None:
        key = {"x-api-key": endpoint.key} if endpoint.key else {}
        self._headers = headers_for(endpoint, sdk.HEADERS | {"anthropic-version": _VERSION} | key)
        super().__init__(
            base_url=endpoint.url.removesuffix("/v1"),
            api_key=endpoint.key,
            max_retries=0,
            timeout=sdk.TIMEOUT,
            open_telemetry=False,
            http_client=anthropic.DefaultAioHttpClient(**sdk.pool_options(endpoint, keeps_connections)),
        )
        self._custom_headers = {}  # from ANTHROPIC_CUSTOM_HEADERS

    @property
    def default_headers(self) -> dict[str, str | anthropic.Omit]:
        return {**self._headers}


_clients = Clients(_AnthropicClient)


class AnthropicServer:
    def __init__(self, endpoint: Endpoint) -> None:
        self._api = sdk.Api(endpoint, _clients, anthropic)

    async def models(self) -> list[str]:
        listing = await self._api.get("/v1/models", limit="1000")
        with wire.expecting("a list of models"):
            return [entry["id"] for entry in listing["data"]]

    async def facts(self, model: str) -> Facts:
        about = await self._api.get(f"/v1/models/{quote(model, safe='')}")
        with wire.expecting("a model's description"):
            can = about.get("capabilities") or {}
            kinds = (can.get("thinking") or {}).get("types") or {}
            features = {
                adaptations.SCHEMAS: can.get("structured_outputs"),
                adaptations.IMAGES: can.get("image_input"),
                "reasoning_effort": can.get("thinking"),
                request.ADAPTIVE: kinds.get("adaptive"),
                adaptations.about_setting("reasoning_effort", "none"): kinds.get("disabled"),
            }
            return Facts(
                window=wire.count(about.get("max_input_tokens")) or None,
                longest_reply=wire.count(about.get("max_tokens")) or None,
                lacks=frozenset(name for name, feature in features.items() if feature and not feature["supported"]),
            )

    def window(self, facts: Facts, settings: Settings) -> int | None:
        return min(filter(None, (facts.window, settings.num_ctx)), default=None)

    def body(self, chat: Chat, facts: Facts) -> WireBody:
        return request.write(chat, facts)

    async def send(self, body: WireBody, stream: Stream, heard: Heard) -> ReplyEnd:
        return await self._api.stream("/v1/messages", body.json, MessageEvents(stream), heard)
