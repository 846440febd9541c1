"""A model on any server: chooses the mode, makes the call, and learns from what is refused."""

import asyncio
import time
from contextlib import closing
from dataclasses import dataclass, field, replace

from swarmstudio.engine.ports import ModelError, Prompt, Reply, Request, Stream, Usage
from swarmstudio.engine.spec import Settings
from swarmstudio.providers import adaptations, faults, modes, prices
from swarmstudio.providers.reading import ReplyReader
from swarmstudio.providers.redaction import WithoutKey
from swarmstudio.providers.server import Facts, Server, ServerFault, Unreachable
from swarmstudio.providers.setup import Endpoint, ModelSetup

# A server can be restarted with another model or other options under the same name.
FACTS_SECONDS = 60
ADAPTATIONS_SECONDS = 3600


@dataclass
class _Knowledge:
    facts: Facts = field(default_factory=Facts)
    facts_expire: float = 0
    asking: asyncio.Task[None] | None = None
    refused: set[str] = field(default_factory=set)
    expires: float = field(default_factory=lambda: time.monotonic() + ADAPTATIONS_SECONDS)


_known: dict[tuple[Endpoint, str], _Knowledge] = {}


def _knowledge_of(setup: ModelSetup) -> _Knowledge:
    key = (setup.endpoint, setup.model)
    if key not in _known or _known[key].expires < time.monotonic():
        _known[key] = _Knowledge()
    return _known[key]


class ChatModel:
    def __init__(self, setup: ModelSetup, server: Server) -> None:
        self._setup = setup
        self._server = server
        self._known = _knowledge_of(setup)
        self._tariff = prices.tariff(setup.price, setup.url, setup.model)
        self._told: set[str] = set()

    async def window(self, settings: Settings) -> int | None:
        return self._server.window(await self._facts(), settings)

    async def prepare(self, prompt: Prompt) -> Request:
        facts, refused = await self._facts(), self._known.refused
        mode, chat = modes.arrange(prompt, self._setup.model, facts, refused)
        return Request(self._server.body(chat, facts, refused), mode, prompt)

    async def send(self, request: Request, stream: Stream) -> Reply:
        reading = ReplyReader(request, stream)
        try:
            with closing(WithoutKey(self._setup.key, reading.add)) as filtered:
                ending = filtered.ending(await self._server.send(request.body, filtered.add))
            reply = reading.reply(ending)
        except ServerFault as fault:
            raise self._error(fault, request) from None
        notes = self._untold(request.prompt) if self._known.refused else []
        return replace(reply, repairs=(*notes, *reply.repairs)) if notes else reply

    def cost(self, usage: Usage) -> float | None:
        return prices.cost(self._tariff, usage)

    async def _facts(self) -> Facts:
        known = self._known
        if known.facts_expire < time.monotonic():
            # Runs that start together share one question, which none of them cancels by being stopped.
            if known.asking is None or known.asking.done() or known.asking.get_loop() is not asyncio.get_running_loop():
                known.asking = asyncio.create_task(self._ask_for_facts())
            await asyncio.shield(known.asking)
        return known.facts

    async def _ask_for_facts(self) -> None:
        """After a fault, what was known stays. If the server is down, the call itself says so, as an event."""
        try:
            self._known.facts = await self._server.facts(self._setup.model)
        except ServerFault as fault:
            if fault.status == 503:  # its model is loading, and may be ready in time for the call
                return
        self._known.facts_expire = time.monotonic() + FACTS_SECONDS

    def _error(self, fault: ServerFault, request: Request) -> ModelError:
        endpoint = self._setup.endpoint
        error = faults.judge(fault, endpoint)
        if error.kind != "overflow" and (
            adaptation := adaptations.adaptation_for(fault, request.body, self._known.refused)
        ):
            self._known.refused.add(adaptation.refused)
            self._told.add(adaptation.refused)
            return ModelError(f"{faults.quote(fault, endpoint)} {adaptation.remedy}", "adapt")
        if isinstance(fault, Unreachable) or fault.status == 503:
            self._known.facts_expire = 0  # it may come back with another model
        return error

    def _untold(self, prompt: Prompt) -> list[str]:
        """Settings that an earlier run learnt to leave out. This run did not see the refusal, so it is told once."""
        refused, settings = self._known.refused, prompt.settings
        notes = {
            adaptations.about_setting(name, getattr(settings, name)): f"{name} was left out: this model refuses it."
            for name in adaptations.refused_settings(settings, refused)
        }
        if prompt.offers and adaptations.REASONING_WITH_TOOLS in refused and adaptations.TOOLS not in refused:
            notes[adaptations.REASONING_WITH_TOOLS] = (
                "Reasoning was turned off: this model refuses it together with tools."
            )
        untold = [note for adaptation, note in notes.items() if adaptation not in self._told]
        self._told.update(notes)
        return untold
