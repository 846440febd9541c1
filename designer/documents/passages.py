"""Cutting a document into passages. Other processes import this, so it needs no Django."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import PurePosixPath

from designer.documents import words
from swarmstudio.readers import Reading, Section
from swarmstudio.text import shorten, storable

LONGEST = 1200  # characters, so that five passages are 6,000 at most
_OVERLAP = 120
_LONGEST_HEADING = 150
_HEADING = re.compile(r"^#{1,6} +(.+)", re.MULTILINE)


@dataclass(frozen=True)
class TextPassage:
    page: int | None
    heading: str
    text: str
    terms: str


def cut(reading: Reading, name: str, collection: bytes) -> list[TextPassage]:
    """A passage is also found by its heading and its document's name."""
    key, title = cache(partial(words.key, collection=collection)), PurePosixPath(name).stem
    pieces = []
    for section in reading.sections:
        for heading, text in _rows(section) if section.header else _prose(section):
            terms = [words.EVERY_PASSAGE, *words.terms(f"{title}\n{heading}\n{text}")]
            pieces.append(TextPassage(section.page, storable(heading), storable(text), " ".join(map(key, terms))))
    return pieces


def _prose(section: Section) -> Iterator[tuple[str, str]]:
    headings = list(_HEADING.finditer(section.text))
    starts = [heading.start() for heading in headings]
    # Chinese says in one character what English does in three, and an encoder reads only so much.
    is_dense = len(section.text.encode()) > 2 * len(section.text)
    chunks = _chunks(section.text, LONGEST // 2 if is_dense else LONGEST, _OVERLAP)
    for start, text in chunks:
        if len(chunks) > 1 and len(text) < _LONGEST_HEADING and _HEADING.fullmatch(text):
            continue  # the next passage is under it
        before = bisect_right(starts, start)
        yield shorten(headings[before - 1][1] if before else section.title, _LONGEST_HEADING), text


def _rows(section: Section) -> Iterator[tuple[str, str]]:
    """Rows mean little without the names of their columns."""
    header = shorten(section.header, LONGEST // 3)
    for _, text in _chunks(section.text, LONGEST - len(header) - 1, 0):
        yield section.title, text if header in text else f"{header}\n{text}"


def _chunks(text: str, longest: int, overlap: int) -> list[tuple[int, str]]:
    from semantic_text_splitter import TextSplitter

    return TextSplitter(longest, overlap=overlap).chunk_indices(text)
