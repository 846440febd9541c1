"""An OpenAPI document's values and references. Anyone may have written it, so no part is assumed to have its shape."""

from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import Any
from urllib.parse import unquote

from pydantic_core import from_json

from swarmstudio.engine import teamfile
from swarmstudio.engine.spec import MAX_FILE_BYTES
from swarmstudio.json_values import as_dict
from swarmstudio.text import storable

_MOST_HOPS = 20


class UnreadableApi(ValueError):
    """The document, or one operation, cannot be made into tools. The message says why."""


def as_str(value: Any) -> str:
    return storable(value).strip() if isinstance(value, str) else ""


@dataclass(frozen=True)
class ApiDocument:
    root: dict[str, Any]

    @classmethod
    def parse(cls, text: str) -> "ApiDocument":
        root = as_dict(_values(text.removeprefix("\ufeff")))
        if not str(root.get("openapi") or root.get("swagger")).startswith(("2", "3")):
            raise UnreadableApi("This is not an OpenAPI document: it has no `openapi: 3.x` or `swagger: 2.0` line.")
        return cls(root)

    @property
    def is_swagger(self) -> bool:
        return "openapi" not in self.root

    def resolve(self, part: Any) -> dict[str, Any]:
        """The part, with its `$ref` followed. Nothing outside the document is fetched."""
        found = as_dict(part)
        for _ in range(_MOST_HOPS):
            if not isinstance(reference := found.get("$ref"), str):
                return found
            found = self._target(reference) | {key: value for key, value in found.items() if key != "$ref"}
        raise UnreadableApi("Its references go round in a circle.")

    def _target(self, reference: str) -> dict[str, Any]:
        if not reference.startswith("#/"):
            raise UnreadableApi("It refers to another file. Bundle the document into one.")
        target: Any = self.root
        for escaped in reference.split("/")[1:]:
            step = unquote(escaped).replace("~1", "/").replace("~0", "~")
            items = {str(index): item for index, item in enumerate(target)} if isinstance(target, list) else target
            target = as_dict(items).get(step)
        if target is None:
            raise UnreadableApi(f"It refers to {storable(reference[:100])}, which the document does not have.")
        return as_dict(target)


def _values(text: str) -> Any:
    if text.lstrip().startswith("<"):
        raise UnreadableApi("This is a web page. Give the OpenAPI document itself, such as …/openapi.json.")
    try:
        return from_json(storable(text), allow_inf_nan=False)
    except ValueError as error:
        if len(text) > MAX_FILE_BYTES:
            raise UnreadableApi(f"A document of more than 2 MB must be JSON, and this is not: {error}.") from None
    try:
        return _with_texts_as_typed(teamfile.Source(text))
    except teamfile.TeamFileError as error:
        raise UnreadableApi(str(error)) from None


def _with_texts_as_typed(source: teamfile.Source) -> Any:
    """YAML reads an unquoted 1.10 or true as no text, even as a string's choice or in a server's address."""
    for place, typed in source.spellings.items():
        with suppress(LookupError, TypeError):  # a merge key is in the place, and not in the values
            match place:
                case *outer, "enum", int(index):
                    schema = reduce(getitem, outer, source.value)
                    if schema["type"] == "string" and schema["enum"][index] is not None:
                        schema["enum"][index] = typed
                case *_, "variables", _, "default":
                    reduce(getitem, place[:-1], source.value)["default"] = typed
    return source.value
