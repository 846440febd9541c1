"""How a stored event refers to text that is kept elsewhere. This is a stored format, so only add to it.

A reference is a kind, a depth and an id between two NULs, which no text of a run can hold. The depth is how many
times the text is escaped as JSON in that place. Nothing here reads the database.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar, cast

from pydantic_core import to_json

from swarmstudio.engine.events import DELETED, Json
from swarmstudio.engine.prompt.quoting import inert
from swarmstudio.engine.state.archive import STUBS

T = TypeVar("T")

PACKED = '{"packed":true,'  # how an event with references begins
CONTENT, KEY, VALUE, LINE, QUOTED_LINE = "c", "k", "v", "l", "q"

_REFERENCE = re.compile("\0([a-z])([0-9])([^\0]*)\0")


class Fact(NamedTuple):
    scope: str
    key: str
    value: str


FactIds = Mapping[Fact, str]  # "" for one that has been deleted


def reference(kind: str, id: str, depth: int = 0) -> str:
    return f"\0{kind}{depth}{id}\0"


def packed(body: Json) -> str:
    return to_json({"packed": True} | body).decode()


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    match value:
        case str():
            return change(value)
        case dict():
            return {key: map_strings(item, change) for key, item in value.items()}
        case list():
            return [map_strings(item, change) for item in value]
    return value


def ids_in(value: Any, *kinds: str) -> set[str]:
    found: set[str] = set()

    def note(text: str) -> str:
        if "\0" in text:
            found.update(id for kind, _, id in _REFERENCE.findall(text) if kind in kinds)
        return text

    map_strings(value, note)
    return found


def resolve(value: T, text_of: Callable[[str, str], str | None]) -> T:
    """`text_of` is given a kind and an id, and gives None to leave that reference as it is."""

    def replace(found: re.Match[str]) -> str:
        text = text_of(found[1], found[3])
        return found[0] if text is None else _escaped(text, int(found[2]))

    return cast(T, map_strings(value, lambda text: _REFERENCE.sub(replace, text) if "\0" in text else text))


def fact_text(fact: Fact | None, kind: str) -> str:
    if fact is None:
        return DELETED if kind in (KEY, VALUE) else f"- {DELETED}"
    line = f"- {fact.key}: {fact.value}"
    return inert(line) if kind == QUOTED_LINE else {KEY: fact.key, VALUE: fact.value, LINE: line}[kind]


def mask_fields(body: Json, id_of: Callable[[Fact], str | None]) -> None:
    """Replace the facts in an event's own fields by references. One that `id_of` has no id for stays as it is."""
    for fields in _fact_fields(body):
        key, value = fields.get("key"), fields.get("value")
        if isinstance(key, str) and isinstance(value, str) and key != DELETED:
            id = id_of(Fact("user" if fields.get("scope") == "user" else "thread", key, value))
            if id is not None:
                fields.update(key=reference(KEY, id), value=reference(VALUE, id))
    for scope, facts in (body.get("memory") or {}).items():
        ids = {(key, value): id_of(Fact(scope, key, value)) for key, value in facts.items()}
        body["memory"][scope] = [list(pair) if id is None else id for pair, id in ids.items()]


def _fact_fields(body: Json) -> Iterator[Json]:
    if body["type"] == "remembered":
        yield body
    if body.get("tool") == "remember" and body.get("arguments"):
        yield body["arguments"]
    yield from (call["arguments"] for call in body.get("calls", ()) if call["name"] == "remember")


def mask_text(text: str, facts: FactIds) -> str:
    """Replace the facts in a piece of a request, or in an exchange's notes: as listed, and as arguments of a call."""
    listed, called = "Remembered about" in text, "remember" in text
    if not (listed or called):
        return text
    # The longest first, since one fact's line may begin with another's.
    for fact, id in sorted(facts.items(), key=lambda item: -len(item[0].key + item[0].value)):
        for kind in (LINE, QUOTED_LINE) if listed else ():
            text = text.replace(_escaped("\n" + fact_text(fact, kind), 1), "\\n" + reference(kind, id, 1))
        if called:
            text = _mask_arguments(text, fact, id)
    return text


def _mask_arguments(text: str, fact: Fact, id: str) -> str:
    for depth, colon in ((1, ":"), (2, ":"), (2, ": "), (3, ":")):
        quote = _escaped('"', depth - 1)
        swaps = [
            [f"{quote}{name}{quote}{colon}{quote}{inner}{quote}" for inner in (_escaped(said, depth), masked)]
            for name, said, masked in (
                ("key", fact.key, reference(KEY, id, depth)),
                ("value", fact.value, reference(VALUE, id, depth)),
            )
        ]
        # A key that was given a second value is already masked by the time that value's turn comes.
        if swaps[1][0] in text and (swaps[0][0] in text or "\0" + KEY in text):
            for plain, masked in swaps:
                text = text.replace(plain, masked)
    return text


def quotes_of(request: Json) -> Iterator[tuple[int, int, int, int]]:
    """For each quoted piece: its index in `new`, its exchange, its stub and, if stored, its variant."""
    for index, number, count, stub, *variant in request.get("quoted", ()):
        for step in range(count):
            yield index + step, number + step, stub, variant[0] if variant else 0


def take_quotes(request: Json, variants: Iterable[int]) -> None:
    """Leave the quoted pieces out, and note which variant of its exchange's text each was."""
    runs: list[list[int]] = []
    quotes = list(quotes_of(request))
    for (index, number, stub, _), variant in zip(quotes, variants, strict=True):
        if runs and runs[-1] == [index - runs[-1][2], number - runs[-1][2], runs[-1][2], stub, variant]:
            runs[-1][2] += 1
        else:
            runs.append([index, number, 1, stub, variant])
    taken = {quote[0] for quote in quotes}
    request.update(new=[piece for index, piece in enumerate(request["new"]) if index not in taken], quoted=runs)


def restore_quotes(request: Json, texts: Mapping[tuple[int, int], str]) -> None:
    """`texts` are by exchange and variant. A piece that several exchanges share lasts as long as any of them."""
    pieces: dict[int, str] = {}
    for index, number, stub, variant in quotes_of(request):
        pieces[index] = texts.get((number, variant)) or pieces.get(index, STUBS[stub])
    own = iter(request["new"])
    count = len(request["new"]) + len(pieces)
    request["new"] = [pieces[index] if index in pieces else next(own) for index in range(count)]
    request["quoted"] = [quote[:4] for quote in request["quoted"]]


def _escaped(text: str, depth: int) -> str:
    for _ in range(depth):
        text = to_json(text).decode()[1:-1]
    return text
