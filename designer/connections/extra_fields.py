"""A connection's extra headers and body fields, as an admin types them. What may be secret is never shown again."""

import json
import re

from django.forms import ValidationError

from swarmstudio.engine import schemas
from swarmstudio.engine.spec import RESERVED_HEADERS
from swarmstudio.json_values import Place, map_texts, texts
from swarmstudio.providers.extras import HIDDEN, RESERVED_FIELDS, Extras

_HEADER = re.compile(r"([A-Za-z0-9!#$%&'*+.^_`|~-]+)\s*:\s*([ -~]+)")


def shown_headers(extras: Extras) -> str:
    return "\n".join(f"{name}: {HIDDEN}" for name, _ in extras.headers)


def shown_body(extras: Extras) -> str:
    return json.dumps(extras.shown_fields, ensure_ascii=False, indent=2) if extras.body else ""


def hide_values(typed_headers: str) -> str:
    """Of a line with no colon, even the name may be a secret."""
    return "\n".join(f"{line.partition(':')[0]}: {HIDDEN}" for line in typed_headers.splitlines() if ":" in line)


def read_headers(typed: str, stored: Extras) -> tuple[tuple[str, str], ...]:
    kept = {name.lower(): value for name, value in stored.headers}
    headers: dict[str, tuple[str, str]] = {}
    for number, line in enumerate(typed.splitlines(), 1):
        if not line.strip():
            continue
        if not (found := _HEADER.fullmatch(line.strip())):
            raise ValidationError(f"Write line {number} as Name: value, in ASCII.")
        name, value = found.groups()
        if name.lower() in RESERVED_HEADERS:
            raise ValidationError(f"{name} is set by the studio.")
        if name.lower() in headers:
            raise ValidationError(f"{name} is there twice.")
        headers[name.lower()] = name, _kept(name, kept.get(name.lower())) if value == HIDDEN else value
    return tuple(headers.values())


def read_body(typed: str, stored: Extras) -> str:
    try:
        fields = schemas.parse(typed or "{}")
    except ValueError as error:
        raise ValidationError(f"This is not JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise ValidationError("Write a JSON object, in braces.")
    if reserved := [name for name in RESERVED_FIELDS if name in fields]:
        raise ValidationError(f"{reserved[0]} is set by the studio.")
    kept = dict(texts(stored.fields))

    def restored(place: Place, text: str) -> str:
        return _kept(".".join(map(str, place)), kept.get(place)) if text == HIDDEN else text

    return json.dumps(map_texts(fields, restored)) if fields else ""


def _kept(name: str, value: str | None) -> str:
    if value is None:
        raise ValidationError(f"Enter the value of {name}: none is stored for this address.")
    return value
