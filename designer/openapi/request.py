"""One operation's request, as the keys of an `http` tool."""

import json
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from designer.openapi.document import ApiDocument, UnreadableApi, as_str
from designer.openapi.schemas import flattened, simplified
from swarmstudio.engine.prompt.offers import wire_name
from swarmstudio.engine.spec import RESERVED_HEADERS, Schema
from swarmstudio.json_values import as_dict, as_list

JSON, FORM = "application/json", "application/x-www-form-urlencoded"

_NOT_PARAMETERS = (*RESERVED_HEADERS, "accept", "content-type", "authorization")
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SEPARATORS = {"spaceDelimited": "spaces", "ssv": "spaces", "pipeDelimited": "|", "pipes": "|", "tsv": "tabs"}
_IN_PATH = re.compile(r"\{([^{}]*)\}")


@dataclass
class RequestTemplate:
    """Every placeholder in it is one that we wrote, so a document cannot name a user's secrets."""

    document: ApiDocument
    properties: dict[str, Schema] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    in_path: dict[str, str] = field(default_factory=dict)
    query: dict[str, str] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    cookies: dict[str, str] = field(default_factory=dict)
    body: Any = None

    def keys(self, base: str, path: str) -> dict[str, Any]:
        # Odd pieces are the names between braces, which documents sometimes forget to declare.
        pieces = [
            (self.in_path.get(piece) or self._argument(piece, {"type": "string"}, True))
            if index % 2
            else quote(piece, safe="/%?=&:@!$'()*+,;")
            for index, piece in enumerate(_IN_PATH.split(path.partition("#")[0]))
        ]
        url = base + "".join(pieces)
        if self.query:
            pairs = (f"{quote(name, safe='[]$')}={value}" for name, value in self.query.items())
            url += ("&" if "?" in url else "?") + "&".join(pairs)
        if self.cookies:
            self.headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        parameters = {"type": "object", "properties": self.properties} | (
            {"required": self.required} if self.required else {}
        )
        keys = {"parameters": parameters, "url": url, "headers": self.headers or None, "body": self.body}
        return {key: value for key, value in keys.items() if value is not None}

    def put(self, place: str, name: str, value: str) -> None:
        if place in ("header", "cookie") and not _TOKEN.fullmatch(name):
            raise UnreadableApi(f"One of its {place}s has a name that HTTP does not allow.")
        self._holder(place)[name] = value

    def _holder(self, place: str) -> dict[str, str]:
        holders = {"path": self.in_path, "query": self.query, "header": self.headers, "cookie": self.cookies}
        if place not in holders:
            raise UnreadableApi("One of its parameters does not say where it goes.")
        return holders[place]

    def add_parameter(self, parameter: dict[str, Any]) -> None:
        name, place = as_str(parameter.get("name")), as_str(parameter.get("in"))
        required = place == "path" or parameter.get("required") is True
        is_taken = (
            name.lower() in map(str.lower, self._holder(place)) if place == "header" else name in self._holder(place)
        )
        if is_taken or (place == "header" and name.lower() in _NOT_PARAMETERS) or (place == "cookie" and not required):
            return
        if content := as_dict(parameter.get("content")):  # sent as JSON text
            inner = simplified(self.document, as_dict(next(iter(content.values()))).get("schema"))
            source: Any = {"type": "string", "description": f"JSON that meets {json.dumps(inner, ensure_ascii=False)}"}
        else:
            source = parameter if self.document.is_swagger else parameter.get("schema")
        flat = flattened(self.document, source) | _described(parameter)
        style = as_str(parameter.get("collectionFormat" if self.document.is_swagger else "style"))
        explodes = place == "query" and (
            style == "multi"
            if self.document.is_swagger
            else parameter.get("explode", style in ("", "form", "deepObject"))
        )
        if flat["properties"] and explodes:
            for key, part in flat["properties"].items():
                member = f"{name}[{key}]" if style == "deepObject" else key
                self.put(place, member, self._argument(member, part, required and key in flat["required"]))
        else:
            self.put(place, name, self._argument(name, flat if explodes else self._joined(flat, style), required))

    def _joined(self, flat: Schema, style: str) -> Schema:
        """A list that is sent as one value is asked for as that text."""
        if flat.get("type") != "array":
            return flat
        choices = as_list(flattened(self.document, flat.get("items")).get("enum"))
        among = f", of: {', '.join(map(str, choices))}" if choices else ""
        how = f"Separated by {_SEPARATORS.get(style, 'commas')}{among}."
        return {"type": "string", "description": f"{how} {as_str(flat.get('description'))}"}

    def add_body(self, body: dict[str, Any]) -> None:
        content = {
            media.partition(";")[0].strip().lower(): part for media, part in as_dict(body.get("content")).items()
        }
        usable = [media for media in content if re.fullmatch(r"application/([\w.-]+\+)?json|\*/\*", media)]
        media = next(iter(usable), next((each for each in (FORM, "text/plain") if each in content), None))
        if media is None:
            if content:
                raise UnreadableApi(f"Its body is {as_str(next(iter(content)))[:60]}, which an http tool cannot send.")
            return
        flat = flattened(self.document, as_dict(content[media]).get("schema"))
        if flat["properties"] and media != "text/plain" and not (flat.get("oneOf") or flat.get("anyOf")):
            if any("{" in key for key in flat["properties"]):
                raise UnreadableApi("A key of its body has a brace in it.")
            self.body = {
                key: self._argument(key, part, key in flat["required"]) for key, part in flat["properties"].items()
            }
        elif media == FORM:
            return
        else:
            self.body = self._argument("body", flat | _described(body), True)
        if media != JSON or isinstance(self.body, str):
            self.headers["Content-Type"] = JSON if media == "*/*" else media

    def _argument(self, wanted: str, schema: Any, required: bool) -> str:
        """Declares a parameter under a name that providers accept, and gives its placeholder.

        A `default` is not copied. The tool would send it, and a PATCH would then overwrite what it was not asked to.
        """
        stem = wanted if re.fullmatch(r"[A-Za-z_][\w-]{0,59}", wanted, re.ASCII) else wire_name(wanted)[:60] or "value"
        name, number = stem, 1
        while name in self.properties:
            number += 1
            name = f"{stem}_{number}"
        self.properties[name] = simplified(self.document, schema)
        if required:
            self.required.append(name)
        return f"{{{name}}}"


def _described(part: dict[str, Any]) -> Schema:
    return {"description": part["description"]} if as_str(part.get("description")) else {}


def swagger_body(parameters: list[dict[str, Any]], consumes: list[Any]) -> dict[str, Any]:
    """Swagger's `body` and `formData` parameters, as OpenAPI 3 writes a body."""
    media_types = [as_str(media) for media in consumes]
    if body := next((each for each in parameters if each.get("in") == "body"), None):
        return _described(body) | {
            "content": {media: {"schema": body.get("schema")} for media in media_types or [JSON]}
        }
    fields = {as_str(each.get("name")): each for each in parameters if each.get("in") == "formData"}
    if not fields:
        return {}
    multipart = "multipart/form-data"
    has_file = any(each.get("type") == "file" for each in fields.values())
    schema = {"properties": fields, "required": [name for name, each in fields.items() if each.get("required") is True]}
    is_multipart = has_file or (multipart in media_types and FORM not in media_types)
    return {"content": {multipart if is_multipart else FORM: {"schema": schema}}}
