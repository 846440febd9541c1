"""Headers and body fields that an admin adds to every request of a connection, and which of them may be secret."""

import json
import re
from dataclasses import dataclass
from functools import cached_property

from swarmstudio.engine.events import Json
from swarmstudio.json_values import Place, map_texts, texts

HIDDEN = "[hidden]"
# The conversation is the team's, and the studio reads only streams.
RESERVED_FIELDS = ("model", "messages", "input", "system", "instructions", "tools", "stream")

_SECRET_NAME = re.compile(r"key$|token$|secret|auth|passw|cookie|credential|signature", re.IGNORECASE)
_TOKEN = re.compile(r"(?=\D*\d)[\w+=-]{20,}")


@dataclass(frozen=True)
class Extras:
    """Hashable, because an endpoint is the key of its client."""

    headers: tuple[tuple[str, str], ...] = ()
    body: str = ""  # a JSON object

    @cached_property
    def fields(self) -> Json:
        fields: Json = json.loads(self.body or "{}")
        return fields

    @cached_property
    def shown_fields(self) -> Json:
        shown: Json = map_texts(self.fields, lambda place, text: HIDDEN if _is_secret(place, text) else text)
        return shown

    @cached_property
    def secrets(self) -> list[str]:
        found = [text for place, text in texts(self.fields) if _is_secret(place, text)]
        for name, value in self.headers:
            if _is_secret((name,), value):
                found += [value, value.rpartition(" ")[2]]  # a server may echo `Bearer abc` as `abc`
        return found


def merged(body: Json, fields: Json) -> Json:
    """Objects are merged at every depth, so that a field beside one of ours does not take ours away."""
    return body | {
        name: merged(body[name], value) if isinstance(value, dict) and isinstance(body.get(name), dict) else value
        for name, value in fields.items()
    }


def _is_secret(place: Place, text: str) -> bool:
    """By its name, or because it looks like a token. A title or a region stays, since a reply may well hold it."""
    named = any(_SECRET_NAME.search(name) for name in place if isinstance(name, str))
    return bool(text) and (named or any(map(_TOKEN.fullmatch, text.split())))
