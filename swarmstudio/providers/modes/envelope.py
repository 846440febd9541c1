"""The one JSON object that a model without tools replies with: what it does, and what it says.

{"action": "answer", "text": "…"} or {"action": "transfer_to_flight", "arguments": {…}, "text": "…"}

The action comes first, so that a small model chooses before it rambles, and the text last, so that a reply which is
cut off there still holds a whole call.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import AssistantMessage, Offer, Prompt, ToolCall
from swarmstudio.engine.spec import Schema
from swarmstudio.providers.modes import written_calls

# Characters. Unbounded, a small model writes its handoff's message until it is cut off, and the handoff is lost.
MAX_MESSAGE = 300

_DECODER = json.JSONDecoder(strict=False)
_ACTION = re.compile(r'\{\s*"action"\s*:\s*"([^"]*)"')
_TEXT = {"type": "string"}


def answer_action(offers: Sequence[Offer]) -> str:
    """The action that calls nothing. A team may have a tool of that name, and no tool's name has a space."""
    return "final answer" if any(offer.name == "answer" for offer in offers) else "answer"


def side_by_side(offers: Sequence[Offer]) -> list[Offer]:
    """The delegates that one reply may ask together, by naming the others under `also`."""
    delegates = [offer for offer in offers if offer.kind == "delegate"]
    return delegates if len(delegates) > 1 else []


def schema(prompt: Prompt) -> Schema:
    definitions: Schema = {}
    calls = {
        offer.name: {"action": {"enum": [offer.name]}, "arguments": _nested(_closed(offer), definitions)}
        for offer in prompt.offers
    }
    if together := side_by_side(prompt.offers):
        others = {"anyOf": [_object(calls[offer.name]) for offer in together]}
        definitions["also"] = {"type": "array", "items": others, "maxItems": len(together) - 1}
    choices = []
    for offer in prompt.offers:
        also = {"also": {"$ref": "#/$defs/also"}} if offer in together else {}
        speaks = {"text": _TEXT} if offer.kind == "handoff" and not prompt.must_call else {}
        choices.append(_object(calls[offer.name] | also | speaks))
    if not prompt.must_call:
        said = (
            {"text": _TEXT} if prompt.output_schema is None else {"value": _nested(prompt.output_schema, definitions)}
        )
        choices.append(_object({"action": {"enum": [answer_action(prompt.offers)]}, **said}))
    return {"anyOf": choices} | ({"$defs": definitions} if definitions else {})


def flat_schema(prompt: Prompt) -> Schema:
    """For a server that wants one object at the root. It cannot tie the arguments to the action; the engine does."""
    whole = schema(prompt)
    choices = [choice["properties"] for choice in whole.pop("anyOf")]
    properties: Schema = {"action": {"type": "string", "enum": [choice["action"]["enum"][0] for choice in choices]}}
    for name in ("arguments", "also", "value"):
        if forms := {json.dumps(choice[name]): choice[name] for choice in choices if name in choice}:
            properties[name] = {"anyOf": [*forms.values(), {"type": "null"}]}
    return _object(properties | {"text": _TEXT}) | whole


def _object(properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _closed(offer: Offer) -> Schema:
    closed: Schema = {"type": "object", "properties": {}, "additionalProperties": False, **offer.parameters}
    if offer.kind == "handoff":
        message = {"maxLength": MAX_MESSAGE} | closed["properties"]["message"]
        closed["properties"] = closed["properties"] | {"message": message}
    return closed


def _nested(inner: Schema, definitions: Schema) -> Schema:
    """A schema fit to stand inside another: its references start at the root, so its definitions move there."""
    prefix = f"s{len(definitions)}"
    body = {key: value for key, value in inner.items() if key not in ("$defs", "definitions", "$schema", "$id")}
    if '"$ref"' not in json.dumps(inner):
        return body
    for name, definition in (inner.get("definitions", {}) | inner.get("$defs", {})).items():
        definitions[f"{prefix}-{name}"] = _moved(definition, prefix)
    definitions[prefix] = _moved(body, prefix)
    return {"$ref": f"#/$defs/{prefix}"}


def _moved(value: Any, prefix: str) -> Any:
    if isinstance(value, list):
        return [_moved(item, prefix) for item in value]
    if not isinstance(value, dict):
        return value
    moved = {key: _moved(item, prefix) for key, item in value.items()}
    if isinstance(reference := value.get("$ref"), str) and reference.startswith("#"):
        path = reference[1:].replace("/$defs/", "-", 1).replace("/definitions/", "-", 1)
        moved["$ref"] = f"#/$defs/{prefix}{path}"
    return moved


def write(message: AssistantMessage, offers: Sequence[Offer]) -> str:
    """An earlier reply as the model would have written it."""
    first, *others = [{"action": call.name, "arguments": json.loads(call.arguments)} for call in message.calls] or [
        {"action": answer_action(offers)}
    ]
    rest = ({"also": others} if others else {}) | ({"text": message.text} if message.text else {})
    return json.dumps(first | rest, ensure_ascii=False)


def so_far(raw: str) -> Json:
    """As much of an envelope as has been written."""
    with suppress(ValueError):
        if isinstance(partial := from_json(raw.encode(errors="replace"), allow_partial="trailing-strings"), dict):
            return partial
    return {}


def _broken(raw: str) -> Json:
    """What can be told of an envelope that is wrong, not merely unfinished: its action, so that the model is told."""
    return {"action": found[1]} if (found := _ACTION.match(raw)) else {}


def read(raw: str, prompt: Prompt) -> tuple[str, list[ToolCall], bool] | None:
    """The text, the calls and whether the envelope was whole; None if the reply is no envelope."""
    raw = raw.strip().removeprefix("```json").removeprefix("```").lstrip()
    try:
        fields, whole = _DECODER.raw_decode(raw)[0], True
    except (ValueError, RecursionError):
        fields, whole = so_far(raw) or _broken(raw), False
    if not isinstance(fields, dict) or not isinstance(action := fields.get("action"), str):
        return ("", [], False) if not whole and raw.startswith("{") and fields.keys() <= {"action"} else None
    text = fields["text"] if isinstance(fields.get("text"), str) else ""
    if action == answer_action(prompt.offers):
        return (json.dumps(fields["value"], ensure_ascii=False) if whole and "value" in fields else text), [], whole
    if not whole and not ("arguments" in fields and list(fields)[-1] == "text"):
        return text, [ToolCall("", action, "{")], whole
    also = fields["also"] if isinstance(fields.get("also"), list) else []
    others = filter(None, map(written_calls.from_json, also))
    return text, [ToolCall("", action, json.dumps(fields.get("arguments", {}), ensure_ascii=False)), *others], whole
