"""Filling in a team's placeholders from a run. A value goes in once, and is never read as a template itself."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from swarmstudio.engine.graph import Graph
from swarmstudio.engine.replies import words
from swarmstudio.engine.state.records import Departure, Item, State, Turn
from swarmstudio.engine.state.trail import NodeReply, Trail, json_in
from swarmstudio.engine.values.references import Reference, Site, Use, resolve
from swarmstudio.text import as_text, fill, lone_placeholder, placeholders_in

ABSENT = object()
MAX_FILLED = 10_000_000  # characters


class TooMuchText(Exception):
    def __init__(self, node: str, scope: int) -> None:
        super().__init__(
            f"The placeholders of {node} fill in too much text; use a field of the value, or a shorter one."
        )
        self.scope = scope


class MissingValue(Exception):
    def __init__(self, name: str) -> None:
        super().__init__(f"{{{name}}} has no value yet")


@dataclass
class Values:
    """What placeholders stand for at one point of a run. None is a value that is not there yet."""

    graph: Graph
    state: State
    node: str
    scope: int
    trail: Trail
    escape: Callable[[str], str] = str  # for each value that goes into a prompt
    written_in: str | None = None  # the level whose file holds the template, if that is not the node's own
    varied: bool = False  # something was read that may differ at this node's next call
    _room: int = MAX_FILLED

    @classmethod
    def at(cls, graph: Graph, state: State, point: Turn | Departure) -> "Values":
        return cls(graph, state, point.node, point.scope, point.trail)

    def text(self, template: str, use: Use = "prompt", most: int = MAX_FILLED) -> str:
        """Raises TooMuchText if the values come to more than `most` characters."""
        self._room = most
        return self._text(template, use, strict=False)

    def value(self, template: Any, use: Use = "value", *, strict: bool = False) -> Any:
        """Fills in every text inside a JSON value. A placeholder that stands alone keeps its type.

        Raises TooMuchText; and with `strict`, MissingValue where a value would be left empty.
        """
        self._room = MAX_FILLED
        return self._value(template, use, strict)

    def _text(self, template: str, use: Use, strict: bool) -> str:
        if "{" not in template:
            return template
        escape = self.escape if use == "prompt" else str
        texts = {name: escape(_as_text(value)) for name, value in self._found(template, use, strict).items()}
        self._spend(sum(len(text) * template.count(f"{{{name}}}") for name, text in texts.items()))
        return fill(template, texts)

    def _value(self, template: Any, use: Use, strict: bool) -> Any:
        match template:
            case dict():
                return {key: self._value(item, use, strict) for key, item in template.items()}
            case list():
                return [self._value(item, use, strict) for item in template]
            case str() if (name := lone_placeholder(template)) is not None:
                value = self._found(template, use, strict).get(name, template)
                self._spend(len(_as_text(value)))
                return _typed(value)
            case str():
                return self._text(template, use, strict)
        return template

    def _spend(self, length: int) -> None:
        """A loop that fills a text in twice would otherwise double it at every pass."""
        self._room -= length
        if self._room < 0:
            raise TooMuchText(self.node, self.scope)

    def _found(self, template: str, use: Use, strict: bool) -> dict[str, Any]:
        has_item = self._item is not None
        in_guard = self.state.scopes[self.scope].kind == "guard"
        site = Site(self.node, use, has_item, has_item or in_guard or bool(self.trail.failed))
        found = {}
        for name in placeholders_in(template):
            self.varied |= name == "last"
            if reference := resolve(self.graph, site, name):
                found[name] = self._read(reference)
                if strict and found[name] is None:
                    raise MissingValue(name)
            elif use in ("prompt", "step") and name in self.state.start.inputs:
                found[name] = self.state.start.inputs[name]  # one that the run was given, though nothing asked for it
        return found

    def _read(self, reference: Reference) -> Any:
        self.varied |= reference.source not in ("input", "run") or self._item is not None
        whole = self._whole(reference)
        if not reference.field:
            return whole
        value = whole.json if isinstance(whole, NodeReply) else json_in(whole) if isinstance(whole, str) else whole
        return None if (found := field_in(value, reference.field)) is ABSENT else found

    def _whole(self, reference: Reference) -> Any:
        match reference.source:
            case "input":
                return self._input(reference.key)
            case "state":
                return self._variable(reference.key)
            case "node":
                return self.trail.replies.get(reference.key)
            case "run":
                return self._fact(reference.key)
            case "last":
                return self.trail.last
            case "item":
                return self._item.value if self._item else None
            case "task":
                return self.state.task(self.scope)

    @cached_property
    def _item(self) -> Item | None:
        return self.state.scopes[self.state.scopes[self.scope].saves_to].item

    def _input(self, name: str) -> Any:
        for scope in self.state.chain(self.scope):
            nested = self.graph.levels.get(scope.node) if scope.item else None
            # An outer team's tool means the outer team's input, which no item may replace.
            is_inside = self.written_in is None or f"{self.written_in}/".startswith(f"{scope.node}/")
            if scope.item and nested and name in nested.team.inputs and is_inside:
                item, is_only = scope.item.value, len(nested.team.inputs) == 1
                if (found := item.get(name) if isinstance(item, dict) else item if is_only else None) is not None:
                    return found
                return self.state.start.inputs.get(name, nested.team.input_specs[name].default)
        return self.state.start.inputs.get(name, self.graph.input_defaults.get(name))

    def _variable(self, name: str) -> Any:
        layers = [scope.saved for scope in self.state.chain(self.scope)]
        layers += [self.state.start.state, self.graph.initial_state]
        return next((layer[name] for layer in layers if name in layer), None)

    def _fact(self, name: str) -> str | None:
        state = self.state
        if name == "task":
            return state.task(0)
        return {"today": state.start.at.date().isoformat(), "guest": state.start.guest, "id": state.run_id}[
            name
        ] or None


def field_in(value: Any, name: str) -> Any:
    """`a.b` is the key of that name, or else `b` inside `a`. A key may differ in its case and separators.

    A number picks from a list, counting from 0. ABSENT if there is no such field.
    """
    if not isinstance(value, dict | list):
        return ABSENT
    if isinstance(value, dict) and name in value:
        return value[name]
    head, dot, rest = name.partition(".")
    if dot:
        return field_in(field_in(value, head), rest)
    if isinstance(value, list):
        return value[int(name)] if name.isdecimal() and len(name) < 10 and int(name) < len(value) else ABSENT
    near = [item for key, item in value.items() if words.name_key(key) == words.name_key(name)]
    return near[0] if len(near) == 1 else ABSENT


def _typed(value: Any) -> Any:
    if isinstance(value, NodeReply):
        return value.text if value.results is None else value.results
    return value


def _as_text(value: Any) -> str:
    return value.text if isinstance(value, NodeReply) else as_text(value)
