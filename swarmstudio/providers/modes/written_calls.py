"""Calls that a model writes into its text: as asked in prompt mode, or by mistake in the others."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from swarmstudio.engine.ports import Offer, ToolCall

OPENER = "<tool_call>"

_MARK = re.compile(r"<tool_calls?>|<function=|\[TOOL_CALLS\]|<\|python_tag\|>")
_WRAPPING = re.compile(
    r"(?:[\s,;]++|</?tool_calls?>|\[TOOL_CALLS\]|<\|python_tag\|>|```(?:json|tool_call|tool_code)?)*+"
)
_START = re.compile(_MARK.pattern + r'|```(?:json|tool_call|tool_code)?\s*+[\[{]|(?:\[\s*+)?\{\s*+"')
_OPENERS = ("<tool_calls>", "<function=", "[TOOL_CALLS]", "<|python_tag|>", "```json", "```tool_call", "```tool_code")
_PROSE = re.compile(r"[^\[{<`\s]\S{0,40}\s")
_FUNCTION = re.compile(r"<function=([\w.-]+)>(.*?)</function>", re.DOTALL)
_NAMED = re.compile(r'(?:"name"\s*:\s*"|<function=)([\w.-]+)')
_DECODER = json.JSONDecoder(strict=False)
_MOST_STARTS = 200
# Each start is read to the end of the text, so only this many characters at its end are looked at.
_LONGEST_CALLS = 200_000


def write(call: ToolCall) -> str:
    return f'{OPENER}{{"name": {json.dumps(call.name)}, "arguments": {call.arguments}}}</tool_call>'


def split(text: str, offers: Sequence[Offer], *, expected: bool = False) -> tuple[str, list[ToolCall]]:
    """The text before the calls that end it, and those calls. A call that is only quoted on the way is left alone.

    They must name an offered tool. Where tags are `expected`, any name will do, so that the model hears of its slip.
    """
    offered = {offer.name: offer for offer in offers}
    for start in list(_START.finditer(text, max(0, len(text) - _LONGEST_CALLS)))[-_MOST_STARTS:] if offered else ():
        before, rest = text[: start.start()].rstrip(), text[start.start() :]
        tagged = bool(_MARK.match(rest))
        calls, end = _read(rest, offered)
        known = (tagged and expected) or any(call.name in offered for call in calls)
        if calls and known and end == len(rest):
            return before, calls
        if tagged and (named := _NAMED.search(rest, end)) and (expected or named[1] in offered) and _is_last(rest, end):
            # Cut off or mistyped: an error for the model, and neither an answer nor half a call.
            return before, [*calls, ToolCall("", named[1], rest[end:])]
        if calls and tagged and expected:
            # Whatever follows is the model imagining the result.
            return before, calls
    return text, []


def before_any_call(text: str) -> str:
    """Of a reply that is still being written, the start that `split` will leave in its text."""
    position = 0
    for _ in range(_MOST_STARTS):
        start = _START.search(text, position)
        if start is None:
            return text[: _unfinished_start(text)]
        position = _end_of_quoted_json(text, start)
        if not position:
            break
    held = text[: start.start()] if start else ""
    return held[: _unfinished_start(held)]


def _end_of_quoted_json(text: str, start: re.Match[str]) -> int:
    """JSON that prose follows is no call. Zero until that is known."""
    if _MARK.match(start[0]):
        return 0
    try:
        end = _DECODER.raw_decode(text, _skip(text, start.start()))[1]
    except (ValueError, RecursionError):
        return 0
    after = _skip(text, end)
    return after if _PROSE.match(text, after) else 0


def _unfinished_start(text: str) -> int:
    """Where the text ends with what may become the start of a call, or else its length."""
    bare = text.rstrip()
    if bare.endswith("{"):
        bare = bare[:-1].rstrip()
        return len(bare.removesuffix("["))
    sizes = (size for opener in _OPENERS for size in range(1, len(opener) + 1) if bare.endswith(opener[:size]))
    return len(bare) - size if (size := max(sizes, default=0)) else len(text)


def _is_last(text: str, position: int) -> bool:
    return not text[position:].partition("</tool_call>")[2].strip()


def _read(text: str, offered: Mapping[str, Offer]) -> tuple[list[ToolCall], int]:
    """The calls at the start of the text, and where they end."""
    calls: list[ToolCall] = []
    position = _skip(text, 0)
    while position < len(text):
        found, end = _read_one(text, position, offered)
        if not found:
            break
        calls += found
        position = _skip(text, end)
    return calls, position


def _skip(text: str, position: int) -> int:
    wrapping = _WRAPPING.match(text, position)
    return wrapping.end() if wrapping else position


def _read_one(text: str, position: int, offered: Mapping[str, Offer]) -> tuple[list[ToolCall], int]:
    if function := _FUNCTION.match(text, position):
        return [_from_tags(function[1], function[2], offered.get(function[1]))], function.end()
    try:
        value, end = _DECODER.raw_decode(text, position)
    except (ValueError, RecursionError):
        return [], position
    calls = [from_json(item) for item in (value if isinstance(value, list) else [value])]
    return ([call for call in calls if call] if all(calls) else []), end


def from_json(value: Any) -> ToolCall | None:
    match value:
        case {"function": dict() as function}:
            return from_json(function)
        case {"name": str(name)} | {"action": str(name)} | {"tool": str(name)} | {"function": str(name)}:
            given = [value[key] for key in ("arguments", "parameters", "args", "input") if key in value]
            if given or len(value) == 1:
                arguments = given[0] if given else {}
                return ToolCall(
                    "", name, arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
                )
    return None


def _from_tags(name: str, inside: str, offer: Offer | None) -> ToolCall:
    """The form that Qwen's coder models and Llama use. Its values have no quotes, so the schema says which are text."""
    closed = (part.partition("<parameter=")[2].partition(">") for part in inside.split("</parameter>")[:-1])
    parameters = [(key, text.removeprefix("\n").removesuffix("\n")) for key, _, text in closed if key]
    if not parameters:
        return ToolCall("", name, inside.strip())
    declared = offer.parameters.get("properties", {}) if offer else {}
    arguments = dict(parameters)
    for key, text in parameters:
        if isinstance(about := declared.get(key), dict) and about.get("type", "string") != "string":
            with suppress(ValueError, RecursionError):
                arguments[key] = json.loads(text)
    return ToolCall("", name, json.dumps(arguments, ensure_ascii=False))
