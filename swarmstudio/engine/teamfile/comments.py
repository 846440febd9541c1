"""Carrying a file's comments over to a document that has changed since it was typed."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import yaml

from swarmstudio.engine.teamfile.document import Document, document_of
from swarmstudio.engine.teamfile.faults import Place, TeamFileError
from swarmstudio.engine.teamfile.source import Source
from swarmstudio.engine.teamfile.writing import dump


def with_comments(document: Document, typed: str) -> str:
    """The document as YAML with the comments of `typed`, which is itself the answer if it still says the same.

    Empty if there is no comment to keep. One whose subject is gone moves up to what held that.
    """
    try:
        return _carried(document, Source(typed)) if "#" in typed else ""
    except TeamFileError:  # a draft may be past the limits of a file
        return ""


def _carried(document: Document, old: Source) -> str:
    if old.is_json or not (comments := list(_comments(old))):
        return ""
    if (text := dump(document)) == dump(document_of(old)):
        return old.text
    new, above = Source(text), defaultdict(list)
    for place, comment in comments:
        above[new.line(_moved(place, old.value, new.value)) or 1].append(comment)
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
    """As much of a place as is still there. An item of a list is followed to its new position."""
    if not place or type(old) is not type(new):
        return ()
    step = found = place[0]
    if isinstance(old, list):
        item = old[int(step)]
        if item not in new and len(new) != len(old):
            return ()
        found = new.index(item) if item in new else step
    elif step not in old or step not in new:
        return ()
    return (found, *_moved(place[1:], old[step], new[found]))


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" "))]
