"""Plain text and Markdown."""

import io

from swarmstudio.readers.reading import Reading, Section, Unreadable

_NOT_UTF_8 = "It is not UTF-8 text. Save it again with the encoding UTF-8."


def read(data: bytes) -> Reading:
    return Reading((Section(decode(data)),))


def decode(data: bytes) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise Unreadable(_NOT_UTF_8) from None
    if "\0" in text:
        raise Unreadable(f"It holds NUL bytes. {_NOT_UTF_8}")
    return text
