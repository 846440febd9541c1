"""One attempt at a model call, from building its prompt to the event that says how it went."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from typing import Any

from swarmstudio.engine import events as ev
from swarmstudio.engine.ports import Channel, Model, ModelError, Reply, Request, ToolError, World
from swarmstudio.engine.prompt import transcript
from swarmstudio.engine.prompt.context import Context, Shown
from swarmstudio.engine.runner import retries
from swarmstudio.engine.runner.budgets import Budgets
from swarmstudio.engine.runner.calls import CallReader
from swarmstudio.engine.runner.journal import Journal, now
from swarmstudio.engine.state.records import Turn
from swarmstudio.engine.values.filling import TooMuchText
from swarmstudio.text import estimate_tokens, shorten, storable

REPLY_TOKENS = 1024  # kept free for the reply where max_tokens is not set
MAX_REPLY_CHARACTERS = 1_000_000  # of text, reasoning and calls together: twice what 128,000 tokens come to

logger = logging.getLogger(__name__)


@dataclass
class ModelCall:
    context: Context
    world: World
    journal: Journal
    budgets: Budgets
    turn: Turn
    clock_changed: Callable[[], None]
    _streamed: dict[Channel, list[str]] = field(default_factory=lambda: {"text": [], "reasoning": []})
    _length: int = 0
    _first_token: float | None = None
    _window: int | None = None

    @cached_property
    def _models(self) -> list[str]:
        start = self.context.state.start
        return self.context.graph.models_of(self.turn.node, start.default_model, start.model)

    @cached_property
    def _name(self) -> str:
        """A fallback keeps the rest of its turn. After a fork, the team may no longer have it."""
        return self.turn.fallback if self.turn.fallback in self._models else self._models[0]

    async def run(self) -> None:
        await self._back_off()
        try:
            model = await self.world.model(self._name)
            self._window, room = await self._room(self._name, model)
            state = self.context.state
            start, memory = state.start, state.memory
            shown = await self.context.show(self.turn, room)
            if room is not None and (shown.left_out or shown.size > room) and await self._fall_back_for_room(room):
                return
            request = await model.prepare(shown.prompt)
            async with self.budgets.hold(self.turn, self._name, model, shown.size, self._queued) as allowed:
                if allowed:
                    async with self.world.admit(self._name, self._queued):
                        if state.start is not start or state.memory is not memory:  # deleted from while it queued
                            shown = await self.context.show(self.turn, room)
                            request = await model.prepare(shown.prompt)
                        await self._attempt(model, shown, request)
        except ModelError as error:
            self._fail(error)
        except ToolError as error:
            self._fail(ModelError(f"its tools could not be listed: {error}", reason="tool_error"))
        except TooMuchText as error:
            self._fail(ModelError(str(error), reason="context_overflow"))

    async def _back_off(self) -> None:
        if self.turn.failures:
            last = self.turn.failures[-1]
            await asyncio.sleep(last.retry_seconds - (now() - last.at).total_seconds())

    async def _room(self, name: str, model: Model) -> tuple[int | None, int | None]:
        """The model's context, and the part of it that a prompt may take, where those are known."""
        settings = self.context.graph.settings(self.turn.node)
        window = await model.window(settings)
        learnt = self.context.state.room.get((name, window))
        if window is None:
            return None, learnt
        return window, min(learnt or window, window - min(settings.max_tokens or REPLY_TOKENS, window // 3))

    async def _fall_back_for_room(self, room: int) -> bool:
        """Rather than lose part of the history, pass the call to a fallback that may hold more of it."""
        tried = {failure.model for failure in self.turn.failures}
        for name in self._models[self._models.index(self._name) + 1 :]:
            with suppress(ModelError):
                if name not in tried and ((await self._room(name, await self.world.model(name)))[1] or inf) > room:
                    failed = self._failure(ModelError(f"The prompt is too long for {self._name}.", "overflow"), room)
                    self.journal.emit(failed.model_copy(update={"fallback": name}))
                    return True
        return False

    def _queued(self) -> None:
        if not self.turn.paused:
            self.journal.emit(ev.ModelQueued(turn=self.turn.number, model=self._name))
            self.clock_changed()

    async def _attempt(self, model: Model, shown: Shown, request: Request) -> None:
        seq = self._announce(shown, request)
        try:
            await self.journal.flush()
            reply = await self._send(model, request, seq)
            reading = await self._read_calls(shown, reply)
        except asyncio.CancelledError:
            self.journal.emit(ev.ModelFailed(kind="stopped", **self._partial(model, shown)))
            raise
        except ModelError as error:
            room = await self._smaller(shown) if error.kind == "overflow" else None
            self._fail(error, room, **self._partial(model, shown))
        else:
            self._replied(model, shown, reply, reading)

    def _announce(self, shown: Shown, request: Request) -> int:
        turn, was_queued = self.turn, self.turn.paused
        message = f"{turn.node} was shown less than the whole history, to fit the model's context. {shown.left_out}"
        if shown.left_out and all(notice.message != message for notice in turn.notices):
            self.journal.emit(ev.Notice(turn=turn.number, kind="history_trimmed", message=message))
        pieces = self.context.state.archive.pack(request.body, shown.exchanges)
        called = self.journal.emit(
            ev.ModelCalled(
                turn=turn.number,
                model=self._name,
                mode=request.mode,
                format=request.format,
                request=pieces,
                may_think_aloud=request.may_think_aloud,
            )
        )
        if was_queued:
            self.clock_changed()
        return called.seq

    async def _send(self, model: Model, request: Request, seq: int) -> Reply:
        began = time.monotonic()

        def stream(channel: Channel, text: str) -> None:
            if self._first_token is None:
                self._first_token = round(time.monotonic() - began, 4)
            self._length += len(text)
            if self._length > MAX_REPLY_CHARACTERS:
                raise _too_long()
            self._streamed[channel].append(text)
            self.world.stream(self.turn.number, seq, channel, text)

        try:
            reply = await model.send(request, stream)
        except ModelError:
            raise
        except Exception as error:
            logger.exception("The reply of %s could not be read", self._name)
            raise ModelError(f"Its reply could not be read ({type(error).__name__}); see the server's log.") from error
        if self._first_token is None:
            self._first_token = round(time.monotonic() - began, 4)
        in_calls = sum(len(call.name) + len(call.arguments) for call in reply.calls)
        if len(reply.text) + len(reply.reasoning) + in_calls > MAX_REPLY_CHARACTERS:
            raise _too_long()
        return self._without_possible_reasoning(request, reply) if reply.cut_off else reply

    def _without_possible_reasoning(self, request: Request, reply: Reply) -> Reply:
        """A reply that was cut off may never have reached its </think>. Users may read reasoning; guests may not."""
        is_in_doubt = request.may_think_aloud and request.mode != "schema" and not reply.reasoning
        return (
            replace(reply, text="", reasoning=reply.text) if is_in_doubt and self.context.state.start.guest else reply
        )

    async def _read_calls(self, shown: Shown, reply: Reply) -> CallReader:
        own = transcript.own_turns(self.context.state, self.turn)
        used = {call.id for turn in own for step in turn.steps for call in step.reply.calls}
        reading = CallReader(self.turn, shown.prompt.offers, self.world.hooks, used)
        await reading.read(reply)
        return reading

    def _replied(self, model: Model, shown: Shown, reply: Reply, reading: CallReader) -> None:
        self.journal.emit(
            ev.ModelReplied(
                calls=reading.calls,
                cut_off=reply.cut_off,
                finish_reason=shorten(reply.finish_reason, 60),
                signed=reply.signed,
                **self._spent(model, shown, reply),
            )
        )
        for notice in reading.notices:
            self.journal.emit(notice)

    def _partial(self, model: Model, shown: Shown) -> dict[str, Any]:
        """What a call that broke off had streamed. The provider bills for that, so budgets count it."""
        partial = Reply("".join(self._streamed["text"]), "".join(self._streamed["reasoning"]))
        return self._spent(model, shown, partial) if partial.text or partial.reasoning else {"turn": self.turn.number}

    def _spent(self, model: Model, shown: Shown, reply: Reply) -> dict[str, Any]:
        given = reply.usage
        read, written = given.input_tokens, given.output_tokens
        if written is None:
            written = estimate_tokens(reply.text + reply.reasoning + "".join(c.name + c.arguments for c in reply.calls))
        read = shown.size if read is None else read
        return {
            "turn": self.turn.number,
            "text": storable(reply.text),
            "reasoning": storable(reply.reasoning),
            "input_tokens": given.input_tokens,
            "output_tokens": given.output_tokens,
            "budget_tokens": read + written,
            "cached_tokens": given.cached_tokens,
            "cache_write_tokens": given.cache_write_tokens,
            "reasoning_tokens": given.reasoning_tokens,
            "cost": model.cost(replace(given, input_tokens=read, output_tokens=written)),
            "first_token_seconds": self._first_token,
        }

    async def _smaller(self, shown: Shown) -> int | None:
        """The room to try next after an overflow; None if nothing more can be left out."""
        room = shown.size * 7 // 10
        return room if (await self.context.show(self.turn, room)).size < shown.size else None

    def _failure(self, error: ModelError, room: int | None, **spent: Any) -> ev.ModelFailed:
        known = {"kind": error.kind, "error": str(error), "model": self._name, "window": self._window, "room": room}
        return ev.ModelFailed(**{"turn": self.turn.number} | spent | known)

    def _fail(self, error: ModelError, room: int | None = None, **spent: Any) -> None:
        failed = self._failure(error, room, **spent)
        # A cap, a tool or the request itself would fail the call on any model.
        is_final = error.kind == "fatal" and (error.request_refused or error.reason != "model_error")
        if not is_final and (following := retries.next_try(self._models, [*self.turn.failures, failed])):
            name, seconds = following
            if name != self._name:
                failed.fallback = name
            elif error.kind == "retry" and error.retry_after is not None:
                seconds = error.retry_after
            failed.retry_seconds = round(seconds, 3)
        else:
            failed.reason = "context_overflow" if error.kind == "overflow" else error.reason
            failed.error, failed.request_refused = self._why_given_up(error), error.request_refused
        self.journal.emit(failed)

    def _why_given_up(self, error: ModelError) -> str:
        failures, node = self.turn.failures, self.turn.node
        others = dict.fromkeys(failure.model for failure in failures if failure.model not in ("", self._name))
        also = f" Before it, {' and '.join(others)} had failed." if others else ""
        if error.kind == "overflow":
            return (
                f"The task and prompt of {node} alone do not fit the context of {self._name}; "
                f"raise num_ctx or the server's context size, lower max_tokens, or shorten the task. {error}{also}"
            )
        tries = sum((earlier.model, earlier.kind) == (self._name, error.kind) for earlier in failures)
        after = f" after {tries + 1} tries" if tries else ""
        return f"{node} could not use {self._name}{after}: {error}{also}"


def _too_long() -> ModelError:
    message = f"Its reply is longer than the limit of {MAX_REPLY_CHARACTERS:,} characters. Set max_tokens."
    return ModelError(message, request_refused=True)
