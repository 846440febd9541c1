"""A request's body, with each placeholder escaped for the body's format."""

import html
import json
import re
from urllib.parse import quote_plus, urlencode

from pydantic import JsonValue

from swarmstudio.engine.ports import ToolError
from swarmstudio.json_values import one_or_many
from swarmstudio.text import as_text, fill
from swarmstudio.tools.web.placeholders import Placeholders

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
TEXT = "text/plain; charset=utf-8"

_JSON_STRING = re.compile(r'("(?:[^"\\]|\\.)*+"?)', re.DOTALL)
_FORM_TEXT = re.compile(r"[\w.\[\]-]+=[^\s&]*(&[\w.\[\]-]+=[^\s&]*)*")


def content_type_of(body: JsonValue, placeholders: Placeholders) -> str:
    """For a tool that sets no Content-Type. It depends on the template alone, never on a value."""
    if not isinstance(body, str):
        return JSON
    try:
        json.loads(fill(body, dict.fromkeys(placeholders.values, "0")))
    except ValueError:
        return FORM if _FORM_TEXT.fullmatch(body) else TEXT
    return TEXT if placeholders.alone(body) else JSON


def render(body: JsonValue, content_type: str, placeholders: Placeholders) -> str:
    media = content_type.partition(";")[0].strip().lower()
    if isinstance(body, str):
        return _from_text(body, media, placeholders)
    filled = _filled(body, placeholders)
    if media.endswith("json"):
        return json.dumps(filled, ensure_ascii=False)
    if media == FORM and isinstance(filled, dict):
        return urlencode([(key, as_text(each)) for key, item in filled.items() for each in one_or_many(item)])
    raise ToolError(f"This tool's body is a mapping or a list, which cannot be sent as {media}. Write it as text.")


def _filled(part: JsonValue, placeholders: Placeholders) -> JsonValue:
    """A placeholder on its own keeps its value's type, and goes with its key if the call left it out."""
    match part:
        case str():
            name = placeholders.alone(part)
            return placeholders.values[name] if name else placeholders.fill(part)
        case list():
            return [_filled(item, placeholders) for item in part if not placeholders.left_out(item)]
        case dict():
            return {key: _filled(item, placeholders) for key, item in part.items() if not placeholders.left_out(item)}
    return part


def _from_text(template: str, media: str, placeholders: Placeholders) -> str:
    if media.endswith("json"):
        return _json_text(template, placeholders)
    if media == FORM:
        return placeholders.fill(template, quote_plus)
    if media.endswith(("xml", "html")):
        return placeholders.fill(template, html.escape)
    if media.startswith("multipart/") and placeholders.used_in(template):
        raise ToolError("A multipart body cannot hold placeholders. Send JSON or a form.")
    return placeholders.fill(template)


def _json_text(template: str, placeholders: Placeholders) -> str:
    """Between quotes a value is part of that string; elsewhere it is a whole JSON value."""
    whole = {name: json.dumps(value, ensure_ascii=False) for name, value in placeholders.used_in(template).items()}
    return "".join(
        placeholders.fill(piece, _inside_quotes) if piece.startswith('"') else fill(piece, whole)
        for piece in _JSON_STRING.split(template)
    )


def _inside_quotes(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
