"""Carrying a file's comments over to a document that has changed since it was typed."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import yaml

from swarmstudio.engine.teamfile.document import Document, document_of
from swarmstudio.engine.teamfile.faults import Place, TeamFileError
from swarmstudio.engine.teamfile.large_files import apart_if, is_large
from swarmstudio.engine.teamfile.source import Source
from swarmstudio.engine.teamfile.writing import dump


def with_comments(document: Document, *files: str) -> str:
    """The document as YAML with the comments of these files. The first is the answer if it still says it all.

    Empty if there is no comment to keep. One whose subject is gone moves up to what held that.
    """
    try:
        return apart_if(any("#" in file and is_large(file) for file in files), _carried, document, files)
    except TeamFileError:  # a draft may be past the limits of a file
        return ""


def comments_in(text: str) -> set[str]:
    return apart_if("#" in text and is_large(text), _comments_in, text)


def _comments_in(text: str) -> set[str]:
    source = _commented(text)
    return {comment for _, comment in _between_tokens(source.text)} if source else set()


def _commented(text: str) -> Source | None:
    try:
        source = Source(text) if "#" in text else None
    except TeamFileError:
        return None
    return source if source and not source.is_json and any(_between_tokens(source.text)) else None


def _carried(document: Document, files: tuple[str, ...]) -> str:
    sources = [source for source in map(_commented, files) if source]
    if not sources:
        return ""
    first, text = sources[0], dump(document)
    comments = [(first, *found) for found in _comments(first)]
    own = {comment for _, _, comment in comments}
    others = [(source, *found) for source in sources[1:] for found in _comments(source) if found[1] not in own]
    if not others and text == dump(document_of(first)):
        return first.text
    new, above = Source(text), defaultdict(list)
    for source, place, comment in comments + others:
        above[new.line(_moved(place, source.value, new.value)) or 1].append(comment)
    lines = enumerate(text.split("\n"), 1)
    return "\n".join(each for n, line in lines for each in (*(_indent(line) + said for said in above[n]), line))


def _comments(source: Source) -> Iterator[tuple[Place, str]]:
    """Each with the outermost place that starts on its line, or else on the next line that starts one."""
    starts = {line: place for place, line in reversed(source.lines.items()) if place}
    numbers = sorted(starts)
    for line, comment in _between_tokens(source.text):
        following = bisect_left(numbers, line)
        yield starts[numbers[following]] if following < len(numbers) else (), comment


def _between_tokens(text: str) -> Iterator[tuple[int, str]]:
    """The scanner passes over comments, so a # that is in no token starts one."""
    end, line = 0, 1
    for token in yaml.scan(text, yaml.CSafeLoader):
        gap = text[end : token.start_mark.index]
        if getattr(token, "style", None) in ("|", ">"):  # its first line may end in one too
            gap += text[token.start_mark.index : token.end_mark.index].partition("\n")[0]
        for offset, part in enumerate(gap.splitlines()):
            if "#" in part:
                yield line + offset, part[part.index("#") :].rstrip()
        if token.end_mark.index >= end:
            end, line = token.end_mark.index, token.end_mark.line + 1


def _moved(place: Place, old: Any, new: Any) -> Place:
    """As much of a place as is still there. An item is followed to its new position, and a key to its new name."""
    if not place or type(old) is not type(new):
        return ()
    step = found = place[0]
    if isinstance(old, list):
        item = old[int(step)]
        if item not in new and len(new) != len(old):
            return ()
        found = new.index(item) if item in new else step
    elif step not in old:
        return ()
    elif step not in new:
        if (renamed := _new_name(str(step), old, new)) is None:
            return ()
        found = renamed
    return (found, *_moved(place[1:], old[step], new[found]))


def _new_name(key: str, old: Document, new: Document) -> str | None:
    """The new key that stands where this one stood, among the keys that stayed."""
    gone, come = _gaps(old, new), _gaps(new, old)
    after = next(after for after, keys in gone.items() if key in keys)
    return dict(zip(gone[after], come.get(after, ()), strict=False)).get(key)


def _gaps(mapping: Document, other: Document) -> dict[str | None, list[str]]:
    """The keys that `other` lacks, by the last key before them that it has."""
    gaps, after = defaultdict[str | None, list[str]](list), None
    for key in mapping:
        if key in other:
            after = key
        else:
            gaps[after].append(key)
    return gaps


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" "))]
