"""One file of an import, which takes the blame for what is wrong in it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from swarmstudio.engine import teamfile
from swarmstudio.engine.teamfile import TeamFileError
from swarmstudio.errors import Refused

_STRING = r'("(?:\\.|[^"\\\n])*+"?)'
_COMMENT = re.compile(_STRING + r"|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(_STRING + r"|,(?=\s*+[]}])")


def refused(name: str, error: TeamFileError) -> Refused:
    return Refused(error.in_file(name), code="bad_team")


def _plain_json(jsonc: str) -> str:
    """Without comments and trailing commas. The lines keep their numbers."""
    bare = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), jsonc)
    return _LAST_COMMA.sub(lambda found: found[1] or "", bare)


def text_of(name: str, content: str | bytes) -> str:
    try:
        return teamfile.decode(content) if isinstance(content, bytes) else content
    except TeamFileError as error:
        raise refused(name, error) from None


class File:
    def __init__(self, name: str, content: str | bytes) -> None:
        self.name = name
        try:
            text = text_of(name, content)
            is_json = name.lower().endswith((".json", ".jsonc")) and text.lstrip().startswith(("{", "[", "/"))
            self.source = teamfile.Source(_plain_json(text) if is_json else text, repeats=True)
        except TeamFileError as error:
            raise refused(name, error) from None
        self.value = self.source.value

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Give this file's name, and the line of the place, to a TeamFileError raised inside."""
        try:
            yield
        except TeamFileError as error:
            raise refused(self.name, self.source.locate(error)) from None
