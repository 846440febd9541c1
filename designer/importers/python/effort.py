"""How much reading a project's Python may take."""

from swarmstudio.engine.spec import MAX_FILE_BYTES
from swarmstudio.errors import Refused

MAX_STEPS = 100_000


class Effort:
    def __init__(self) -> None:
        self._steps = self._characters = 0

    def spend(self, characters: int = 0) -> None:
        self._steps += 1
        self._characters += characters
        if self._steps > MAX_STEPS or self._characters > 10 * MAX_FILE_BYTES:
            raise Refused("This project's Python is too involved to read. Give only the crew's files.", code="bad_team")
