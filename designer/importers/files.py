"""One file of an import, which takes the blame for what is wrong in it."""

from collections.abc import Iterator
from contextlib import contextmanager

from swarmstudio.engine import teamfile
from swarmstudio.engine.teamfile import TeamFileError
from swarmstudio.errors import Refused


def refused(name: str, error: TeamFileError) -> Refused:
    return Refused(error.in_file(name), code="bad_team")


class File:
    def __init__(self, name: str, content: str | bytes) -> None:
        self.name = name
        try:
            self.source = teamfile.Source(teamfile.decode(content) if isinstance(content, bytes) else content)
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
