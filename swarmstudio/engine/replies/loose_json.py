"""The one JSON value in a text, read as a person would: past the words around it and small slips of syntax."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from swarmstudio.engine import schemas

_OPENER = re.compile(r"[{\[]")
# No branch backtracks, and the search for the next value goes on from the last token, so reading takes linear time.
_TOKEN = re.compile(
    r"""(?P<space>\s++)
    |(?P<comment>(?://|\#\ )[^\n]*+|/\*.*?(?:\*/|\Z))
    |(?P<mark>[{}\[\],:])
    |(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|“(?:[^“”\\]|\\.)*+”)
    |(?P<number>-?[0-9]++(?:\.[0-9]++)?+(?:[eE][+-]?[0-9]++)?+(?!\w))
    |(?P<key>[\w$-]++(?=\s*+:))
    |(?P<literal>(?ai:true|false|null|none)\b)""",
    re.VERBOSE | re.DOTALL,
)
_TO_ESCAPE = re.compile(r'\\.|["\x00-\x1f]', re.DOTALL)
_MOST_TOKENS = 30_000  # this runs on the loop that all runs share


class Unclear(ValueError):
    """The text has JSON in it, but not one value that is plainly the one meant."""


@dataclass(frozen=True)
class FoundJson:
    value: Any
    text: str  # the value as strict JSON
    repair: str = ""  # what had to be put right, as a clause; empty if the text was JSON already


def read(text: str, relevant: Callable[[Any], bool] = lambda value: True) -> FoundJson:
    """Among several values, only those that are `relevant` count, and they must agree. Raises ValueError."""
    text = text.strip()
    try:
        return FoundJson(schemas.parse(text), text)
    except ValueError as error:
        complaint = str(error)
    spans = _spans(text)
    whole = [span.found for span in spans if span.found]
    wanted = [found for found in whole if relevant(found.value)]
    if len({schemas.compact(found.value) for found in wanted}) > 1:
        raise Unclear("it holds several different JSON values")
    if (fenced := _fenced(text)) and fenced.value == (wanted[0] if wanted else fenced).value:
        return fenced
    # What was found may be only a part of a broken value, or the draft that a broken value corrects.
    if any(not span.found and _was_meant_as_json(span, text, relevant([])) for span in spans):
        raise Unclear("it holds a broken or unfinished JSON value")
    if wanted or len(whole) == 1:
        return (wanted or whole)[0]
    raise ValueError(complaint)


def _fenced(text: str) -> FoundJson | None:
    inside = text.partition("```")[2].rpartition("```")[0]
    inside = (inside[4:] if inside[:4].lower() == "json" else inside).strip()
    with suppress(ValueError):
        return FoundJson(schemas.parse(inside), inside, "its JSON was taken out of a code fence")
    return None


@dataclass
class _Span:
    """The text from an opening bracket to the one that closes it, or to the first thing that is not JSON."""

    end: int
    marks: set[str] = field(default_factory=set)
    found: FoundJson | None = None


def _was_meant_as_json(span: _Span, text: str, may_be_list: bool) -> bool:
    """Unlike the `{name}` or `[sic]` of ordinary writing."""
    breaks_off = span.end == len(text) or text[span.end] == '"'
    if ":" in span.marks or ("{" in span.marks and breaks_off):
        return True
    return may_be_list and ("," in span.marks or breaks_off)


def _spans(text: str) -> list[_Span]:
    spans: list[_Span] = []
    tokens_read = count(1)
    while opener := _OPENER.search(text, spans[-1].end if spans else 0):
        spans.append(_span(text, opener.start(), tokens_read))
    return spans


def _span(text: str, start: int, tokens_read: Iterator[int]) -> _Span:
    span, depth = _Span(start), 0
    tokens: list[str] = []
    while token := _TOKEN.match(text, span.end):
        if next(tokens_read) > _MOST_TOKENS:
            raise Unclear("it is not strict JSON, and is too long to be corrected")
        span.end = token.end()
        if token.lastgroup == "mark":
            span.marks.add(token[0])
            depth += (token[0] in "{[") - (token[0] in "}]")
            if token[0] in "}]" and tokens[-1] == ",":
                tokens.pop()
        if token.lastgroup not in ("space", "comment"):
            tokens.append(_strict(token))
        if not depth:
            span.found = _parsed(text[start : span.end], " ".join(tokens), alone=span.end - start == len(text))
            break
    return span


def _parsed(written: str, strict: str, alone: bool) -> FoundJson | None:
    among_words = "its JSON was taken from the text around it"
    with suppress(ValueError):
        return FoundJson(schemas.parse(written), written, among_words)
    with suppress(ValueError):
        value = schemas.parse(strict)
        repair = "the syntax of its JSON was corrected" if alone else f"{among_words}, and its syntax corrected"
        return FoundJson(value, schemas.compact(value), repair)
    return None


def _strict(token: re.Match[str]) -> str:
    match token.lastgroup:
        case "string":
            return f'"{_TO_ESCAPE.sub(_escaped, token[0][1:-1])}"'
        case "key":
            return f'"{token[0]}"'
        case "literal":
            return token[0].lower().replace("none", "null")
    return token[0]


def _escaped(found: re.Match[str]) -> str:
    """Any other unknown escape stays an error: in `C:\\data\\new`, nothing says whether `\\n` is a line break."""
    if found[0] == "\\'":
        return "'"
    return found[0] if found[0].startswith("\\") else f"\\u{ord(found[0]):04x}"
