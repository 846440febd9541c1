"""A model on any server: chooses the mode, makes the call, and learns from what is refused."""

import asyncio
import re
import time
from collections.abc import Hashable
from contextlib import closing
from dataclasses import dataclass, field, replace

from swarmstudio.engine.events import Signed
from swarmstudio.engine.ports import Message, ModelError, Prompt, Reply, Request, Stream, Usage, UserMessage
from swarmstudio.engine.spec import Settings
from swarmstudio.json_values import texts
from swarmstudio.providers import adaptations, extras, faults, prices
from swarmstudio.providers.modes import written_calls
from swarmstudio.providers.modes.arrange import Arranged, arrange
from swarmstudio.providers.modes.reading import ReplyReader
from swarmstudio.providers.profiles import profile_of
from swarmstudio.providers.server import Facts, Heard, ReplyEnd, Server, ServerFault, Unreachable, WireBody, images_in
from swarmstudio.providers.setup import Endpoint, ModelSetup
from swarmstudio.providers.transport.watchdog import Watchdog
from swarmstudio.redaction import StreamRedactor

# A server can be restarted with another model or other options under the same name.
FACTS_SECONDS = 60
ADAPTATIONS_SECONDS = 3600


@dataclass
class _Knowledge:
    facts: Facts = field(default_factory=Facts)
    facts_expire: float = 0
    asking: asyncio.Task[None] | None = None
    refused: frozenset[str] = frozenset()
    # Any self-hosted model may begin inside <think>, until a whole reply to such a request shows otherwise.
    seen_replying: set[Hashable] = field(default_factory=set)
    expires: float = field(default_factory=lambda: time.monotonic() + ADAPTATIONS_SECONDS)


_known: dict[tuple[Endpoint, str], _Knowledge] = {}

# Models whose chat template opens <think> for them, so that nothing marks the start of a reply as reasoning.
_THINKS_FIRST = re.compile(r"deepseek-r1|r1-distill|qwq|thinking", re.IGNORECASE)
_seen_thinking_first: set[tuple[Endpoint, str]] = set()
# What some templates read in a prompt, to turn thinking on or off.
_THINKING_SWITCHES = ("/think", "/no_think", "/nothink", "thinking on")


def _knowledge_of(setup: ModelSetup) -> _Knowledge:
    key = (setup.endpoint, setup.model)
    if key not in _known or _known[key].expires < time.monotonic():
        _known[key] = _Knowledge()
    return _known[key]


@dataclass(frozen=True, kw_only=True)
class _Prepared(Request):
    """A refusal is read against what was sent, since other runs may have learnt more in the meantime."""

    arranged: Arranged
    wire: WireBody  # with the connection's secret fields and the images' bytes, which `body` hides


class ChatModel:
    def __init__(self, setup: ModelSetup, server: Server) -> None:
        self._setup = setup
        self._server = server
        self._profile = profile_of(setup.endpoint, setup.model)
        self._secrets = setup.endpoint.secrets
        self._known = _knowledge_of(setup)
        self._tariff = prices.tariff(setup.price, setup.url, setup.model)
        self._thinks_first = not self._profile.hosted and bool(_THINKS_FIRST.search(setup.model))
        self._told: set[str] = set()

    async def window(self, settings: Settings) -> int | None:
        return self._server.window(await self._facts(), settings)

    async def prepare(self, prompt: Prompt) -> Request:
        facts, setup = await self._facts(), self._setup
        refused = self._known.refused.union(
            self._profile.refuses, facts.lacks, () if facts.tools else [adaptations.TOOLS]
        )
        arranged = arrange(prompt, setup.connection, setup.model, self._profile, refused)
        wire = self._server.body(arranged.chat, facts)
        shown = wire.json
        if images_in(arranged.chat.messages):
            named = replace(arranged.chat, messages=[_by_reference(message) for message in arranged.chat.messages])
            shown = self._server.body(named, facts).json
        if setup.extras.body:
            shown = extras.merged(shown, setup.extras.shown_fields)
            wire = replace(wire, json=extras.merged(wire.json, setup.extras.fields))
        is_known = (
            self._profile.hosted or self._begins_thinking() or self._style_key(arranged) in self._known.seen_replying
        )
        return _Prepared(
            shown, arranged.mode, prompt, wire.format, may_think_aloud=not is_known, arranged=arranged, wire=wire
        )

    async def send(self, request: Request, stream: Stream) -> Reply:
        assert isinstance(request, _Prepared)
        reading = ReplyReader(request, stream, self._begins_thinking())
        try:
            with closing(StreamRedactor(self._secrets, reading.add)) as filtered:
                async with Watchdog(*self._profile.patience, reading.has_text) as watchdog:
                    ending = _without_keys(await self._call(request, filtered.add, watchdog.heard), filtered)
            reply = reading.reply(ending)
        except ServerFault as fault:
            raise self._error(fault, request) from None
        finally:
            if reading.began_thinking():
                _seen_thinking_first.add((self._setup.endpoint, self._setup.model))
            if self._known.facts.provisional:
                self._known.facts_expire = 0
        if request.may_think_aloud and not reply.cut_off and (reply.text.strip() or reply.reasoning):
            self._known.seen_replying.add(self._style_key(request.arranged))
        if ending.signed:
            reply = replace(
                reply, signed=Signed(by=f"{self._setup.connection}/{self._setup.model}", parts=ending.signed)
            )
        notes = self._untold(request) if request.arranged.chat.refused or request.wire.left_out else []
        return replace(reply, request_changes=tuple(notes)) if notes else reply

    def cost(self, usage: Usage) -> float | None:
        """At the price that an admin set; else what the provider reports; else at its list price."""
        if usage.reported_cost is not None and self._setup.price is None:
            return usage.reported_cost
        return prices.cost(self._tariff, usage)

    def _begins_thinking(self) -> bool:
        return self._thinks_first or (self._setup.endpoint, self._setup.model) in _seen_thinking_first

    def _style_key(self, arranged: Arranged) -> Hashable:
        """All that a chat template goes by when it decides whether to open <think>."""
        chat, last = arranged.chat, arranged.chat.messages[-1]
        said = (chat.system, *(message.text for message in chat.messages if isinstance(message, UserMessage)))
        switches = tuple(switch for text in said for switch in _THINKING_SWITCHES if switch in text)
        speaker = type(last).__name__
        return bool(arranged.schema), bool(chat.tools), speaker, chat.settings.reasoning_effort, switches[-2:]

    async def _call(self, request: _Prepared, stream: Stream, heard: Heard) -> ReplyEnd:
        try:
            return await self._server.send(request.wire, stream, heard)
        except ServerFault as fault:
            # Groq refuses a call whose arguments miss the schema. The engine can fix them, or tell the model why not.
            if calls := written_calls.split(fault.generation, request.arranged.chat.tools)[1]:
                return ReplyEnd(calls, finish_reason="tool_calls")
            raise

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

    def _error(self, fault: ServerFault, request: _Prepared) -> ModelError:
        endpoint, sent = self._setup.endpoint, request.arranged
        error = faults.judge(fault, endpoint)
        if error.kind != "overflow" and (
            adaptation := adaptations.adaptation_for(fault, sent.chat, request.wire, request.prompt.offers, sent.schema)
        ):
            self._known.refused |= {adaptation.refused, *adaptation.also}
            self._told.add(adaptation.refused)
            return ModelError(f"{faults.quote(fault, endpoint)} {adaptation.remedy}", "adapt")
        if isinstance(fault, Unreachable) or fault.status == 503:
            self._known.facts_expire = 0  # it may come back with another model
        return error

    def _untold(self, request: _Prepared) -> list[str]:
        """Settings and images that were left out with no refusal in this run. It is told of each once."""
        chat, settings = request.arranged.chat, request.prompt.settings
        notes = {
            adaptations.about_setting(name, getattr(settings, name)): f"{name} was left out: this model refuses it."
            for name in (*adaptations.refused_settings(settings, chat.refused), *request.wire.left_out)
        }
        if chat.tools and adaptations.REASONING_WITH_TOOLS in chat.refused:
            notes[adaptations.REASONING_WITH_TOOLS] = (
                "Reasoning was turned off: this model refuses it together with tools."
            )
        for image in images_in(request.prompt.messages):
            if adaptations.is_refused(image, chat.refused):
                notes[adaptations.about_image(image)] = (
                    f"{image.name} was left out: this model does not take the image."
                )
        untold = [note for adaptation, note in notes.items() if adaptation not in self._told]
        self._told.update(notes)
        return untold


def _by_reference(message: Message) -> Message:
    """The stored request names each image's file, so that no image is stored again."""
    if not isinstance(message, UserMessage):
        return message
    return replace(message, images=tuple(replace(image, base64=f"[file {image.id}]") for image in message.images))


def _without_keys(ending: ReplyEnd, redactor: StreamRedactor) -> ReplyEnd:
    calls = [
        replace(call, name=redactor.redact(call.name), arguments=redactor.redact(call.arguments))
        for call in ending.calls
    ]
    # Signed reasoning cannot be changed, so it is dropped.
    leaks = any(redactor.redact(text) != text for _, text in texts(ending.signed))
    return replace(ending, calls=calls, signed=None if leaks else ending.signed)
