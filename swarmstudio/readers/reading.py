"""What a reader gives."""

from dataclasses import dataclass

MAX_BYTES = 25_000_000
MAX_CHARACTERS = 25_000_000


class Unreadable(Exception):
    """Its message names the cause, in sentences that can follow the file's name."""


@dataclass(frozen=True)
class Section:
    """A page of a PDF, a sheet of a workbook, or the whole of another file."""

    text: str
    page: int | None = None  # counted from 1
    title: str = ""
    header: str = ""  # of a table: the line that names its columns


@dataclass(frozen=True)
class Reading:
    sections: tuple[Section, ...]
    note: str = ""  # what could not be read, if the rest could

    @property
    def text(self) -> str:
        return "\n\n".join(map(_labelled, self.sections))


def _labelled(section: Section) -> str:
    if section.page:
        return f"[Page {section.page}]\n{section.text}"
    return f"# {section.title}\n\n{section.text}" if section.title else section.text


def too_much_text() -> Unreadable:
    return Unreadable(f"It holds more than {MAX_CHARACTERS:,} characters of text. Split it into smaller files.")
