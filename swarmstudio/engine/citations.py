"""The passages that searches returned in a run, and a reply's references to them, such as `[doc:5f2c91ab]`."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from swarmstudio.engine.events import Json
from swarmstudio.engine.state.records import State

_OPENING = '{"passages": ['
_CITE = re.compile(r"\A\[doc:([0-9a-f]{8})\]\Z")
# Models also put several in one pair of brackets, and use the brackets of Chinese.
_MARKER = re.compile(r"[\[(【] ?doc: ?([^\[\]()【】\n]{1,200})[\])】]", re.IGNORECASE)
_BETWEEN = re.compile(r"[,;，、]|doc:")
_PAGE = re.compile(r"(p\.?|page) ?\d+")


@dataclass(frozen=True)
class CitedPassage:
    label: str
    document: str
    page: int | None
    heading: str
    text: str


@dataclass(frozen=True)
class Cited:
    text: str  # with [1], [2] and so on in place of the markers
    sources: tuple[CitedPassage, ...]  # in the order of those numbers


def as_result(sources: Sequence[CitedPassage]) -> str:
    """What a model is told. It is JSON, so that no document's text can pose as another passage."""
    passages = [
        {"cite": f"[doc:{s.label}]", "document": s.document, "page": s.page, "heading": s.heading, "text": s.text}
        for s in sources
    ]
    shown = [{key: value for key, value in passage.items() if value} for passage in passages]
    return json.dumps({"passages": shown}, ensure_ascii=False)


@lru_cache(maxsize=64)  # a chat asks again with each chunk of a reply
def _sources_in(result: str) -> list[CitedPassage]:
    """The reverse of `as_result`. Empty if another kind of tool only began alike."""
    try:
        return [_source(passage) for passage in json.loads(result)["passages"]]
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        return []


def _source(passage: Json) -> CitedPassage:
    (label,) = _CITE.findall(passage["cite"])
    page, heading = int(passage.get("page", 0)) or None, str(passage.get("heading", ""))
    return CitedPassage(label, str(passage["document"]), page, heading, str(passage["text"]))


def returned(state: State) -> dict[str, CitedPassage]:
    """By label."""
    results = (task.finished.result for turn in state.turns for task in turn.all_calls if task.finished)
    return {source.label: source for result in results if result.startswith(_OPENING) for source in _sources_in(result)}


def labels_in(text: str) -> list[str]:
    return list(dict.fromkeys(label for marker in _MARKER.findall(text) for label in _labels(marker)))


def _labels(marker: str) -> Iterable[str]:
    parts = (part.strip() for part in _BETWEEN.split(marker.lower()))
    return (part for part in parts if part and not _PAGE.fullmatch(part))


def invented(text: str, state: State) -> list[str]:
    """The labels in it that no tool of the run returned, and that no earlier answer of its thread cited."""
    if not (labels := labels_in(text)):
        return []
    known = {*returned(state), *(label for exchange in state.start.history for label in labels_in(exchange.reply))}
    return [label for label in labels if label not in known]


def numbered(text: str, state: State, keep_unknown: bool = False) -> Cited:
    """A reference to anything that this run's tools did not return has no number, and is left out or kept."""
    if not (labels := labels_in(text)):
        return Cited(text, ())
    known = returned(state)
    sources = tuple(known[label] for label in labels if label in known)
    shown = {label: f"[doc:{label}]" if keep_unknown else "" for label in labels}
    shown |= {source.label: f"[{number}]" for number, source in enumerate(sources, 1)}
    return Cited(_MARKER.sub(lambda marker: "".join(map(shown.__getitem__, _labels(marker[1]))), text), sources)
