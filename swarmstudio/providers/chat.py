"""A model on any server: chooses the mode, makes the call, and learns from what is refused."""

import time
from dataclasses import dataclass, field, replace

from swarmstudio.engine.ports import ModelError, Prompt, Reply, Request, Stream, Usage
from swarmstudio.engine.spec import Settings
from swarmstudio.providers import faults, lessons, modes, prices
from swarmstudio.providers.reading import Reading
from swarmstudio.providers.server import Facts, Fault, Server
from swarmstudio.providers.setup import Endpoint, ModelSetup

# A server can be restarted with another model or other options under the same name.
FACTS_SECONDS = 60
LESSONS_SECONDS = 3600


@dataclass
class _Knowledge:
    facts: Facts = field(default_factory=Facts)
    facts_expire: float = 0
    refused: set[str] = field(default_factory=set)
    expires: float = field(default_factory=lambda: time.monotonic() + LESSONS_SECONDS)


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
        reading = Reading(request, stream)
        try:
            reply = reading.reply(await self._server.send(request.body, reading.add))
        except Fault as fault:
            raise self._error(fault, request) from None
        notes = self._untold(request.prompt) if self._known.refused else []
        return replace(reply, repairs=(*notes, *reply.repairs)) if notes else reply

    def cost(self, usage: Usage) -> float | None:
        return prices.cost(self._tariff, usage)

    async def _facts(self) -> Facts:
        known = self._known
        if known.facts_expire < time.monotonic():
            try:
                known.facts = await self._server.facts(self._setup.model)
            except Fault:
                # The call itself will fail in the same way, as an event; and the next attempt asks again.
                return known.facts
            known.facts_expire = time.monotonic() + FACTS_SECONDS
        return known.facts

    def _error(self, fault: Fault, request: Request) -> ModelError:
        endpoint = self._setup.endpoint
        error = faults.judge(fault, endpoint)
        teaches = error.kind != "overflow" and fault.status in (400, 404, 422, 500, 501)
        if teaches and (lesson := lessons.lesson_of(fault.words, request.body, self._known.refused)):
            self._known.refused.add(lesson.refused)
            self._told.add(lesson.refused)
            return ModelError(f"{faults.quote(fault, endpoint)} {lesson.remedy}", "adapt")
        if error.kind == "retry":
            self._known.facts_expire = 0 if fault.status in (None, 503) else self._known.facts_expire
        return error

    def _untold(self, prompt: Prompt) -> list[str]:
        """Settings that an earlier run learnt to leave out. This run did not see the refusal, so it is told once."""
        refused, settings = self._known.refused, prompt.settings
        notes = {
            lessons.about_setting(name, getattr(settings, name)): f"{name} was left out: this model refuses it."
            for name in lessons.refused_settings(settings, refused)
        }
        if settings.reasoning_effort and "think" in refused:
            notes["think"] = "reasoning_effort was left out: this model refuses it."
        if prompt.offers and lessons.REASONING_WITH_TOOLS in refused and lessons.TOOLS not in refused:
            notes[lessons.REASONING_WITH_TOOLS] = "Reasoning was turned off: this model refuses it together with tools."
        untold = [note for lesson, note in notes.items() if lesson not in self._told]
        self._told.update(notes)
        return untold
