"""CSV. It stays as it was written, so no delimiter, number or date can be guessed wrong."""

import re

from swarmstudio.readers.reading import Reading, Section
from swarmstudio.readers.text import decode

_ROWS_BEFORE_HEADER = 20
_CELL = re.compile(r'"[^"]*"|[^,;\t|"]+')
_NUMBER = re.compile(r"[\W\d]*")


def read(data: bytes) -> Reading:
    text = decode(data)
    return Reading((Section(text, header=header_of(text)),))


def header_of(text: str) -> str:
    """The first of the lines with the most words for cells. A title above the table has fewer."""
    lines = text.split("\n", _ROWS_BEFORE_HEADER)[:_ROWS_BEFORE_HEADER]
    return max(lines, key=lambda line: sum(not _NUMBER.fullmatch(cell) for cell in _CELL.findall(line))).strip()
