"""Reading the calls in a reply against what was offered. Whatever cannot be carried out is answered with the reason."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from swarmstudio import bounded
from swarmstudio.engine import schemas
from swarmstudio.engine.events import Call, Json, Notice, NoticeKind
from swarmstudio.engine.ports import Hooks, Offer, Reply, ToolCall
from swarmstudio.engine.prompt.offers import PREFIXES, PartlyGiven, wire_name
from swarmstudio.engine.replies import conversion, loose_json
from swarmstudio.engine.state.records import Turn
from swarmstudio.engine.values import given
from swarmstudio.text import shorten, storable, storable_value

_CALLS_AT_ONCE = 5  # then the other runs on this loop get their turn


class _Rejected(Exception):
    def __init__(self, why: str, kind: NoticeKind = "invalid_call") -> None:
        super().__init__(why)
        self.kind = kind


@dataclass
class CallReader:
    turn: Turn
    offers: Sequence[Offer]
    hooks: Hooks
    used_ids: set[str]
    calls: list[Call] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)

    async def read(self, reply: Reply) -> None:
        for change in reply.request_changes:
            self._note("request_changed", change)
        for repair in reply.repairs:
            self._note("repair", repair)
        for place, raw in enumerate(reply.calls, 1):
            if place % _CALLS_AT_ONCE == 0:
                await asyncio.sleep(0)
            self.calls.append(await self._call(raw, cut_off=reply.cut_off and place == len(reply.calls)))
        self._keep_one_handoff()

    async def _call(self, raw: ToolCall, cut_off: bool) -> Call:
        offer = self._offer(raw.name)
        name = offer.name if offer else wire_name(raw.name) or "unknown"
        call = Call(id=self._id(raw.id), name=name, kind="rejected", extra=storable_value(raw.extra))
        try:
            if offer is None:
                raise _Rejected(self._unknown(raw.name))
            call.target, call.function = offer.target, offer.function
            hidden = offer.given if isinstance(offer, PartlyGiven) else ()
            call.arguments = given.without(self._arguments(raw, cut_off), hidden)
            call.arguments = await self._converted(offer, call.arguments)
            self._ask_hooks(offer, call.arguments)
        except _Rejected as why:
            self._reject(call, str(why), why.kind)
        else:
            call.kind = offer.kind
        return call

    def _id(self, given: str) -> str:
        """Servers leave ids out, or number them from 0 in every reply; a history needs each to be its own."""
        found, number = storable(given), len(self.used_ids)
        while not found or found in self.used_ids:
            number += 1
            found = f"call{number:05d}"
        self.used_ids.add(found)
        return found

    def _offer(self, name: str) -> Offer | None:
        if exact := next((offer for offer in self.offers if offer.name == name), None):
            return exact
        near = [offer for offer in self.offers if _loose(name) in (_loose(offer.name), _loose(_real_name(offer)))]
        if len(near) != 1:
            return None
        self._note("repair", f"{self.turn.node} called “{shorten(name, 80)}”, which was read as {near[0].name}.")
        return near[0]

    def _unknown(self, name: str) -> str:
        allowed = ", ".join(offer.name for offer in self.offers)
        choice = f"You may call: {allowed}. Or reply with your answer." if allowed else "Reply with your answer."
        return f"There is no “{shorten(name, 80)}” that you can call. {choice}"

    def _arguments(self, raw: ToolCall, cut_off: bool) -> Json:
        try:
            value = schemas.parse(raw.arguments) if cut_off else self._json(raw.name, raw.arguments)
            if isinstance(value, str):
                value = self._json(raw.name, value)
                self._note(
                    "repair", f"The arguments of {raw.name} came as a string that holds JSON, and were unwrapped."
                )
        except ValueError as error:
            cause = "Your reply was cut off inside this call" if cut_off else f"The arguments are not JSON ({error})"
            advice = "Call it again with shorter arguments" if cut_off else "Call it again"
            raise _Rejected(f"{cause}, so it did not run: {shorten(raw.arguments, 200)!r}. {advice}.") from None
        if not isinstance(value, dict | None):
            raise _Rejected("The arguments must be a JSON object. Call it again.")
        arguments: Json = storable_value(value or {})
        return arguments

    def _json(self, name: str, text: str) -> Any:
        found = loose_json.read(text.strip() or "{}", lambda value: isinstance(value, dict))
        if found.repair:
            self._note("repair", f"In the call of {shorten(name, 80)}, {found.repair}.")
        return found.value

    async def _converted(self, offer: Offer, arguments: Json) -> Json:
        if offer.kind == "handoff":
            # A handoff is never lost for want of a message.
            message = arguments.get("message")
            arguments["message"] = message if isinstance(message, str) else schemas.compact(message) if message else ""
            if len(offer.parameters["properties"]) == 1:
                return arguments
        converted = await bounded.settled(conversion.convert, offer.parameters, arguments)
        if converted.problem:
            raise _Rejected(f"The arguments do not meet the schema: {converted.problem}. Call it again.")
        if converted.repair:
            self._note("repair", f"In the call of {offer.name}, {converted.repair}.")
        return dict(converted.value)

    def _ask_hooks(self, offer: Offer, arguments: Json) -> None:
        if offer.kind == "tool":
            refusal = self.hooks.refuse_tool(self.turn.node, offer.function, arguments)
        else:
            text = arguments["message" if offer.kind == "handoff" else "task"]
            refusal = self.hooks.refuse_handoff(self.turn.node, offer.target, text)
        if refusal:
            raise _Rejected(f"Refused: {refusal}", "refused")

    def _keep_one_handoff(self) -> None:
        handoffs = [call for call in self.calls if call.kind == "handoff"]
        if any(call.kind == "delegate" for call in self.calls):
            for call in handoffs:
                self._reject(call, "Ignored: read the answers that you asked for, then hand off.", "ignored_handoff")
            return
        for call in handoffs[1:]:
            self._reject(
                call, f"Ignored: this reply had already handed off to {handoffs[0].target}.", "ignored_handoff"
            )

    def _reject(self, call: Call, why: str, kind: NoticeKind) -> None:
        call.kind, call.error = "rejected", storable(why)
        self._note(kind, f"{self.turn.node} called {call.name}. {why}")

    def _note(self, kind: NoticeKind, message: str) -> None:
        self.notices.append(Notice(turn=self.turn.number, kind=kind, message=message))


def _real_name(offer: Offer) -> str:
    return offer.function or PREFIXES[offer.kind] + offer.target.rpartition("/")[2]


def _loose(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.removeprefix("functions.").casefold())
