"""Small slips in a reply's calls that have only one reading. Whatever is left is for the engine to judge."""

import json
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from swarmstudio.engine.ports import Offer, ToolCall
from swarmstudio.engine.text import shorten

_DECORATION = re.compile(r"^(functions?|tools?|default_api)[.:]|<\|.*|:\d+$")
_FENCED = re.compile(r"\s*```(?:json)?(.*)```\s*", re.DOTALL)


def mend(calls: Sequence[ToolCall], offers: Sequence[Offer], cut_off: bool) -> tuple[tuple[ToolCall, ...], list[str]]:
    """The calls, each with an id of its own, and a sentence for each repair."""
    mended: dict[str, ToolCall] = {}
    repairs = []
    for call in calls:
        name, arguments = _name(call.name, offers), _arguments(call.arguments)
        if name != call.name:
            repairs.append(f"The model wrote {shorten(call.name, 80)} for {name}.")
        if arguments != call.arguments:
            repairs.append(f"The arguments of {shorten(name, 80)} came wrapped as text, and were unwrapped.")
        if cut_off and call is calls[-1] and not arguments.strip():
            # Empty arguments would be read as none, and half a call be run.
            arguments = "{"
        call_id = call.id if call.id and call.id not in mended else _new_id()
        mended[call_id] = replace(call, id=call_id, name=name, arguments=arguments)
    return tuple(mended.values()), repairs


def _new_id() -> str:
    """Nine letters and digits, the only form that Mistral's templates take."""
    return secrets.token_hex(5)[:9]


def _name(name: str, offers: Sequence[Offer]) -> str:
    if any(offer.name == name for offer in offers):
        return name
    bare = _DECORATION.sub("", name.strip()).casefold()
    alike = [offer.name for offer in offers if offer.name.casefold() == bare]
    return alike[0] if len(alike) == 1 else name


def _arguments(text: str) -> str:
    if text.startswith("{"):
        return text
    with suppress(ValueError, RecursionError):
        inner = fenced[1] if (fenced := _FENCED.fullmatch(text)) else json.loads(text)
        if isinstance(inner, str) and isinstance(json.loads(inner), dict):
            return inner.strip()
    return text
