"""A run's models and encoder, on the connections that the environment gives."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from pathlib import Path

from swarmstudio import providers
from swarmstudio.encoders import Encoder
from swarmstudio.encoders.built_in import BuiltInEncoder
from swarmstudio.encoders.remote import RemoteEncoder
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.ports import CannotMatch, Match, Model, Routes, Usage
from swarmstudio.engine.spec import DRY_RUN
from swarmstudio.errors import Refused
from swarmstudio.providers import ModelSetup, names, variables
from swarmstudio.providers.dry_run.model import DryRun
from swarmstudio.providers.registry import PRESETS
from swarmstudio.routing import matcher

_NO_MODEL = "(none)"


class RunModels:
    default = DRY_RUN  # as in a studio, only while there is no connection at all

    def __init__(self, graph: Graph, override: str | None, encoder: str | Path | None) -> None:
        if _NO_MODEL in graph.models(_NO_MODEL, override) and (connected := variables.presets()):
            raise Refused(
                f'This team names no model. Name one in the team, or pass model="{next(iter(connected))}/MODEL". '
                f'For a run with no model, pass model="{DRY_RUN}".',
                code="no_model",
            )
        used = graph.models(self.default, override) or [*filter(None, [override])]
        self.is_dry_run = DRY_RUN in used
        self._setups = {name: _setup(name) for name in used if name != DRY_RUN}
        self._built: dict[str, Model] = {DRY_RUN: DryRun(graph, seconds_per_word=0)}
        self._encoder = _encoder(encoder) if encoder else None
        if any(level.limits.max_cost for level in graph.levels.values()):
            self._check_prices()

    async def model(self, name: str) -> Model:
        if name not in self._built:
            self._built.setdefault(name, await asyncio.to_thread(providers.build, self._setups[name]))
        return self._built[name]

    def slots(self) -> Callable[[str, Callable[[], None]], AbstractAsyncContextManager[object]]:
        """The engine's `admit`, for one event loop."""
        limits = {setup.connection: setup.max_calls for setup in self._setups.values()}
        slots = {connection: asyncio.Semaphore(limit) for connection, limit in limits.items() if limit}

        def admit(name: str, on_wait: Callable[[], None]) -> AbstractAsyncContextManager[object]:
            limited = slots.get(name.partition("/")[0])
            return _slot(limited, on_wait) if limited else nullcontext()

        return admit

    async def match(self, routes: Routes, message: str) -> Match:
        if self._encoder is None:
            raise CannotMatch('There is no encoder. Pass one, such as encoder="openai/text-embedding-3-small".')
        return await matcher.match(self._encoder, routes, message)

    def _check_prices(self) -> None:
        for name, setup in self._setups.items():
            if providers.build(setup).cost(Usage(1, 1)) is None:
                message = f"The price of {name} is unknown, so max_cost cannot be kept. Use max_total_tokens."
                raise Refused(message, code="unknown_price")


@asynccontextmanager
async def _slot(slots: asyncio.Semaphore, on_wait: Callable[[], None]) -> AsyncIterator[None]:
    if slots.locked():
        on_wait()
    async with slots:
        yield


def _setup(name: str) -> ModelSetup:
    connection, model = names.split(name)
    if not (preset := variables.presets().get(connection)):
        raise names.not_connected(name, _remedy(connection))
    at = variables.endpoint(preset)
    return ModelSetup(
        connection=connection, provider=at.provider, url=at.url, key=at.key, model=model, max_calls=preset.max_calls
    )


def _remedy(connection: str) -> str:
    preset = PRESETS.get(connection)
    if preset and (variable := preset.key_variable or preset.url_variable):
        return f"Set {variable}."
    return (
        "Outside a studio, connections come from variables. For any OpenAI-compatible server, set OPENAI_BASE_URL and "
        'OPENAI_API_KEY, and pass model="openai/MODEL".'
    )


def _encoder(given: str | Path) -> Encoder:
    if isinstance(given, str):
        setup = _setup(given)
        return RemoteEncoder(setup.endpoint, setup.model)
    if not (encoder := BuiltInEncoder(given)).is_fetched:
        raise Refused(
            f"The built-in encoder is not in {given}. `swarmstudio fetch-encoder` puts it in the `encoders` folder "
            "of a studio's data folder."
        )
    return encoder
