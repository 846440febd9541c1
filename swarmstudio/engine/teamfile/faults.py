"""What is wrong with a file, and where."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from swarmstudio.text import shorten

Place = tuple[str | int, ...]

_MOST_SHOWN = 20


def spell_place(place: Place) -> str:
    """A path into a document as a person would write it: `nodes.flight.tools[0]`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{shorten(step, 60)}" for step in place)
    return "".join(steps).removeprefix(".")


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known name that `word` is probably a misspelling of."""
    folded = {name.casefold(): name for name in known}
    matches = get_close_matches(word.casefold().strip()[:100], folded, n=1, cutoff=0.7)
    return folded[matches[0]] if matches else None


@dataclass(frozen=True)
class Fault:
    message: str
    place: Place = ()
    line: int | None = None
    unknown_key: bool = False  # the last step of `place` is a key that means nothing here
    meant: str | None = None  # the key that was probably meant instead

    def __str__(self) -> str:
        where = ", ".join(filter(None, [f"line {self.line}" if self.line else "", spell_place(self.place)]))
        return f"{where}: {self.message}" if where else self.message


class TeamFileError(ValueError):
    """The text cannot be read, or is not a team. As a string it is one line for each problem."""

    def __init__(self, problems: Sequence[Fault]) -> None:
        lines = [str(problem) for problem in problems[:_MOST_SHOWN]]
        if len(problems) > _MOST_SHOWN:
            lines.append(f"… and {len(problems) - _MOST_SHOWN} more.")
        super().__init__("\n".join(lines))
        self.problems = list(problems)

    def __reduce__(self) -> tuple[type["TeamFileError"], tuple[list[Fault]]]:
        return TeamFileError, (self.problems,)

    def in_file(self, name: str) -> str:
        return "\n".join(f"{name}: {line}" for line in str(self).splitlines())


def refusal(message: str, place: Place = (), line: int | None = None) -> TeamFileError:
    return TeamFileError([Fault(message, place, line)])
