"""From what was posted to an incoming webhook to a run's task and inputs."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from django.http import HttpRequest

from swarmstudio import readers
from swarmstudio.engine.spec import MAX_TASK_BYTES
from swarmstudio.errors import Refused
from swarmstudio.text import as_text, fill, placeholders_in
from swarmstudio.tools.readable import not_text
from swarmstudio.tools.web.response import is_media

_OFFICE = "application/vnd.openxmlformats-officedocument."
_MOST_FILES = 10


@dataclass(frozen=True)
class Payload:
    text: str
    data: Any = None  # of JSON or a form


def read(request: HttpRequest) -> Payload:
    kind = request.content_type or ""
    if kind == "multipart/form-data":
        fields = [(name, text) for name, texts in request.POST.lists() for text in texts]
        return _of_fields(fields + _files(request))
    if request.body.startswith(b"%PDF-") or kind.startswith(_OFFICE):
        try:
            return Payload(readers.read("", request.body, kind).text)
        except readers.Unreadable as error:
            raise Refused(f"The body cannot be read. {error}", code="unreadable") from None
    if is_media(kind):
        return Payload(not_text(kind, len(request.body)))
    from w3lib.encoding import html_to_unicode  # an idle studio need not hold its parser

    text = html_to_unicode(request.headers.get("Content-Type"), request.body)[1]
    try:
        data = json.loads(text)
        # Written again only to spell out escapes such as \u00e9, which a model reads badly.
        return Payload(as_text(data) if "\\u" in text else text, data)
    except (ValueError, RecursionError):
        # `curl -d` calls any text a form. A real one has no spaces.
        is_form = kind == "application/x-www-form-urlencoded" and "=" in text and len(text.split(maxsplit=1)) == 1
        return _of_fields(parse_qsl(text.strip(), keep_blank_values=True)) if is_form else Payload(text)


def _files(request: HttpRequest) -> list[tuple[str, str]]:
    """A file that cannot be read, such as a picture on a mail, does not keep the rest of the form from its run."""
    files = [(field, file) for field in request.FILES for file in request.FILES.getlist(field)]
    if len(files) > _MOST_FILES:
        raise Refused(f"A form can have at most {_MOST_FILES} files.", 413, "too_large")
    texts = []
    for field, file in files:
        try:
            texts.append((field, readers.read(file.name or "", file.read(), file.content_type or "").text))
        except readers.Unreadable as error:
            texts.append((field, f"[{file.name} is left out. {error}]"))
    return texts


def _of_fields(pairs: list[tuple[str, Any]]) -> Payload:
    found: dict[str, list[Any]] = {}
    for name, value in pairs:
        found.setdefault(name, []).append(value)
    data = {name: values[0] if len(values) == 1 else values for name, values in found.items()}
    return Payload(as_text(data), data)


def task_and_inputs(
    payload: Payload, task: str, inputs: Mapping[str, str], names: Collection[str]
) -> tuple[str, dict[str, str]]:
    """`task` and `inputs` are the trigger's own, which the sender cannot replace. `names` are the team's inputs."""
    fields = payload.data if isinstance(payload.data, dict) else {}
    offered = fields | fields["inputs"] if isinstance(fields.get("inputs"), dict) else fields
    taken = {name: as_text(offered[name]) for name in names if name in offered and name not in inputs}
    filled = taken | {name: _filled(text, payload) for name, text in inputs.items()}
    if task and any(_paths(text) for text in (task, *inputs.values())):
        return _filled(task, payload), filled
    # Another service's body may have a `task` of its own among its fields, and then all of it is the task.
    is_made_for_us = bool(fields) and fields.keys() <= {"task", "inputs", *names}
    said = as_text(fields.get("task")) if is_made_for_us else payload.text
    return "\n\n".join(filter(None, [task, said])) or payload.text, filled


def _paths(template: str) -> list[str]:
    return [name for name in placeholders_in(template) if name.partition(".")[0] == "body"]


def _filled(template: str, payload: Payload) -> str:
    values, size = {}, 0
    for path in _paths(template):
        values[path] = payload.text if path == "body" else as_text(_at(payload.data, path.split(".")[1:]))
        size += len(values[path]) * template.count(f"{{{path}}}")
        if size > MAX_TASK_BYTES:
            raise Refused("With this body filled in, the task or an input would be over 1 MB.", 413, "too_large")
    return fill(template, values)


def _at(value: Any, steps: list[str]) -> Any:
    """None where the body has no such field."""
    for step in steps:
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        value = value.get(step) if isinstance(value, dict) else None
    return value
