"""YAML 1.2 or JSON text as plain values, with the line of each."""

import json
import re
from collections import Counter
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from swarmstudio.engine.spec import MAX_FILE_BYTES
from swarmstudio.engine.teamfile.faults import Place, TeamFileError, refusal
from swarmstudio.engine.teamfile.large_files import apart_if, is_large
from swarmstudio.engine.teamfile.yaml_values import (
    MAX_DEPTH,
    MAX_VALUES,
    TOO_DEEP,
    TOO_MANY,
    Parsed,
    parse_yaml,
    plain_value,
)
from swarmstudio.text import shorten, storable, storable_value

TOO_LARGE = f"The file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB."

_FENCE = re.compile(r"(\s*)```\w*")
_HINTS = {
    "mapping values are not allowed": "Check the indentation, and put quotes around text that holds `: `.",
    "cannot start any token": "Put quotes around text that starts with @, % or `.",
    "did not find expected key": "Check the indentation, and put quotes around text that starts with { [ or a quote.",
    "could not find expected ':'": "Check the indentation, and that a colon and a space follow each key.",
    "did not find expected ','": "Close the bracket, or put quotes around text in it that holds { } [ ] or a colon.",
    "unexpected end of stream": "A quote is never closed.",
    "unknown escape character": "Inside double quotes, write a backslash twice.",
    "alphabetic or numeric character": "Put quotes around text that starts with * or &.",
}


def decode(content: bytes) -> str:
    if len(content) > MAX_FILE_BYTES:
        raise refusal(TOO_LARGE)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise refusal("The file is not UTF-8 text. Save it as UTF-8.", line=line) from None


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decode(file.read(MAX_FILE_BYTES + 1))
    except OSError as error:
        raise refusal(f"The file cannot be read: {error.strerror}.") from error


class Source:
    """One text, read. Raises TeamFileError. With `repeats`, a key given twice in YAML is listed and not refused."""

    def __init__(self, text: str, repeats: bool = False) -> None:
        if len(text.encode(errors="replace")) > MAX_FILE_BYTES:
            raise refusal(TOO_LARGE)
        self.text = _unfenced(storable(text.removeprefix("\ufeff")))
        if self.text.lstrip().startswith(("//", "/*")):
            raise refusal("This starts with a comment of a kind that JSON and YAML do not allow. Remove it.", line=1)
        self.is_json = self.text.lstrip()[:1] in ("{", "[")
        self._parsed = apart_if(is_large(self.text), _read_json if self.is_json else _read_yaml, self.text)
        self.repeats = self._parsed.repeats
        if self.repeats and not repeats:
            raise self.repeats[0]
        self.value = self._parsed.value
        self.spellings = self._parsed.spellings

    def line(self, place: Place) -> int | None:
        """The line of a place or, if it is missing, of the nearest place that holds it."""
        around = (place[:length] for length in range(len(place), 0, -1))
        return next((self.lines[outer] for outer in around if outer in self.lines), None)

    def locate(self, error: TeamFileError) -> TeamFileError:
        """The same problems, each with its line."""
        return TeamFileError([replace(fault, line=self.line(fault.place)) for fault in error.problems])

    @cached_property
    def lines(self) -> dict[Place, int]:
        # `json` keeps no positions, but JSON is near enough to YAML for that parser to find them.
        try:
            return self._parsed.lines or apart_if(is_large(self.text), _read_yaml, _as_yaml(self.text)).lines
        except TeamFileError:
            return {}


def load_data(text: str) -> Any:
    """Any YAML 1.2 or JSON document as JSON values; None if it is empty. Keys and dates stay text."""
    return Source(text).value


def check_bounds(value: Any) -> None:
    """Refuse values that are too deep or too many for the code that walks them."""
    layer, count = [value], 0
    for _ in range(MAX_DEPTH + 1):
        count += len(layer)
        if count > MAX_VALUES:
            raise refusal(TOO_MANY)
        holders = (item.values() if isinstance(item, dict) else item for item in layer if isinstance(item, dict | list))
        layer = [item for holder in holders for item in holder]
    if layer:
        raise refusal(TOO_DEEP)


def _unfenced(text: str) -> str:
    """Text copied from a chat or a README, without its code fence. The lines keep their numbers."""
    opening = _FENCE.match(text)
    if opening is None or not text.rstrip().endswith("```"):
        return text
    return opening[1] + text[opening.end() :].rstrip().removesuffix("```")


class _Twice(Exception):
    pass


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise _Twice(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return mapping


def _read_json(text: str) -> Parsed:
    try:
        value = json.loads(
            text,
            object_pairs_hook=_without_duplicates,
            parse_int=plain_value,
            parse_float=plain_value,
            parse_constant=str,
        )
    except RecursionError:
        raise refusal(TOO_DEEP) from None
    except _Twice as twice:
        if with_lines := _read_yaml(_as_yaml(text)).repeats:
            raise with_lines[0] from None
        raise refusal(f"`{shorten(storable(str(twice)), 60)}` is given twice.") from None
    except json.JSONDecodeError as error:
        if text.lstrip("{[ \t\r\n").startswith(('"', "//", "/*")):
            raise refusal(f"This is not valid JSON: {error.msg} (column {error.colno}).", line=error.lineno) from None
        return _read_yaml(text)
    check_bounds(value)
    return Parsed(storable_value(value))


def _as_yaml(json_text: str) -> str:
    """Valid JSON with the same lines, less the tabs and surrogate escapes that libyaml refuses."""
    return json_text.replace("\t", " ").replace("\\ud", "\\ue").replace("\\uD", "\\uE")


def _read_yaml(text: str) -> Parsed:
    try:
        return parse_yaml(text)
    except yaml.MarkedYAMLError as error:
        raise _explain(error, text) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise refusal("This line holds a control character, which YAML does not allow.", line=line) from None


def _explain(error: yaml.MarkedYAMLError, text: str) -> TeamFileError:
    problem, mark = error.problem or "", error.problem_mark
    # These are only noticed further on, so the place to look is where the unfinished thing began.
    if any(words in problem for words in ("end of stream", "expected ':'", "expected ','")):
        mark = error.context_mark or mark
    line = mark.line + 1 if mark else 1
    if "nesting depth" in problem:
        return refusal(TOO_DEEP, line=line)
    typed = "".join(text.split("\n")[line - 1 : line])
    if "tab character" in problem or typed.lstrip(" ").startswith("\t"):
        return refusal("This line is indented with a tab. YAML takes only spaces.", line=line)
    if any(re.search(r"^ *\xa0|:\xa0", one) for one in text.split("\n")[max(0, line - 2) : line]):
        return refusal("A no-break space stands here or just above, where YAML needs an ordinary one.", line=line)
    hint = next((hint for words, hint in _HINTS.items() if words in problem), "")
    return refusal(f"This is not valid YAML: {problem}. {hint}".strip(), line=line)
