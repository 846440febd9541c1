"""One attempt at a model call, from building its prompt to the event that says how it went."""

import asyncio
import logging
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from swarmstudio.engine import events as ev
from swarmstudio.engine.ports import Channel, Model, ModelError, Reply, Request, ToolError, Usage, World
from swarmstudio.engine.prompt import transcript
from swarmstudio.engine.prompt.context import Context, Shown
from swarmstudio.engine.runner.calls import CallReader
from swarmstudio.engine.runner.journal import Journal, now
from swarmstudio.engine.state.records import Turn
from swarmstudio.text import estimate_tokens, storable

RETRY_DELAYS = (0.5, 1, 2, 4)
MAX_ADAPTATIONS = 8
REPLY_TOKENS = 1024  # kept free for the reply where max_tokens is not set

logger = logging.getLogger(__name__)


@dataclass
class ModelCall:
    context: Context
    world: World
    journal: Journal
    turn: Turn
    clock_changed: Callable[[], None]
    _streamed: dict[Channel, list[str]] = field(default_factory=lambda: {"text": [], "reasoning": []})
    _first_token: float | None = None
    _window: int | None = None

    @property
    def _name(self) -> str:
        start = self.context.state.start
        return self.context.graph.model(self.turn.node, start.default_model, start.model)

    async def run(self) -> None:
        await self._back_off()
        try:
            model = await self.world.model(self._name)
            shown = await self.context.show(self.turn, await self._room(model))
            request = await model.prepare(shown.prompt)
            async with self.world.admit(self._name, self._queued):
                await self._attempt(model, shown, request)
        except ModelError as error:
            self._fail(error)
        except ToolError as error:
            self._fail(ModelError(f"its tools could not be listed: {error}", reason="tool_error"))

    async def _back_off(self) -> None:
        if self.turn.failures:
            last = self.turn.failures[-1]
            await asyncio.sleep(last.retry_seconds - (now() - last.at).total_seconds())

    async def _room(self, model: Model) -> int | None:
        settings = self.context.graph.settings(self.turn.node)
        window = self._window = await model.window(settings)
        learnt = self.context.state.room.get((self._name, window))
        if window is None:
            return learnt
        return min(learnt or window, window - min(settings.max_tokens or REPLY_TOKENS, window // 3))

    def _queued(self) -> None:
        self.journal.emit(ev.ModelQueued(turn=self.turn.number, model=self._name))
        self.clock_changed()

    async def _attempt(self, model: Model, shown: Shown, request: Request) -> None:
        seq = self._announce(shown, request)
        try:
            await self.journal.flush()
            reply = await self._send(model, request, seq)
        except asyncio.CancelledError:
            self.journal.emit(ev.ModelFailed(kind="stopped", **self._partial(model, shown)))
            raise
        except ModelError as error:
            room = await self._smaller(shown) if error.kind == "overflow" else None
            self._fail(error, room, **self._partial(model, shown))
        else:
            self._replied(model, shown, reply)

    def _announce(self, shown: Shown, request: Request) -> int:
        turn, was_queued = self.turn, self.turn.paused
        message = f"{turn.node} was shown less than the whole history, to fit the model's context. {shown.left_out}"
        if shown.left_out and all(notice.message != message for notice in turn.notices):
            self.journal.emit(ev.Notice(turn=turn.number, kind="history_trimmed", message=message))
        pieces = self.context.state.archive.pack(request.body)
        called = self.journal.emit(
            ev.ModelCalled(turn=turn.number, model=self._name, mode=request.mode, request=pieces)
        )
        if was_queued:
            self.clock_changed()
        return called.seq

    async def _send(self, model: Model, request: Request, seq: int) -> Reply:
        began = time.monotonic()

        def stream(channel: Channel, text: str) -> None:
            if self._first_token is None:
                self._first_token = round(time.monotonic() - began, 4)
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
        return reply

    def _replied(self, model: Model, shown: Shown, reply: Reply) -> None:
        own = transcript.own_turns(self.context.state, self.turn)
        used = {call.id for turn in own for step in turn.steps for call in step.reply.calls}
        reading = CallReader(self.turn, shown.prompt.offers, self.world.hooks, used)
        reading.read(reply)
        self.journal.emit(
            ev.ModelReplied(calls=reading.calls, cut_off=reply.cut_off, **self._spent(model, shown, reply))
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
            "cost": model.cost(Usage(read, written, given.cached_tokens)),
            "first_token_seconds": self._first_token,
        }

    async def _smaller(self, shown: Shown) -> int | None:
        """The room to try next after an overflow; None if nothing more can be left out."""
        room = shown.size * 7 // 10
        return room if (await self.context.show(self.turn, room)).size < shown.size else None

    def _fail(self, error: ModelError, room: int | None = None, **spent: Any) -> None:
        failed = ev.ModelFailed(
            **{"turn": self.turn.number} | spent,
            kind=error.kind,
            error=str(error),
            model=self._name,
            window=self._window,
        )
        tries = sum(earlier.kind == error.kind for earlier in self.turn.failures)
        if error.kind == "retry" and tries < len(RETRY_DELAYS):
            jittered = RETRY_DELAYS[tries] * random.uniform(1, 1.25)  # so that runs hit by one outage spread out
            failed.retry_seconds = round(jittered if error.retry_after is None else error.retry_after, 3)
        elif room is not None:
            failed.room = room
        elif error.kind == "overflow":
            failed.reason = "context_overflow"
            failed.error = (
                f"The task and prompt of {self.turn.node} alone do not fit the context of {self._name}; "
                f"raise num_ctx or the server's context size, lower max_tokens, or shorten the task. {error}"
            )
        elif error.kind != "adapt" or tries >= MAX_ADAPTATIONS:
            after = f" after {tries + 1} tries" if tries else ""
            failed.reason, failed.error = error.reason, f"{self.turn.node} could not use {self._name}{after}: {error}"
        self.journal.emit(failed)
