"""Text in a picture: measured without a font, cut to fit, and escaped."""

import html
import unicodedata
from itertools import accumulate

from swarmstudio.text import fit_for_xml


def escape(text: str) -> str:
    return html.escape(fit_for_xml(text))


def width_of(text: str, size: float) -> float:
    return sum(map(_ems, text)) * size


def fit(text: str, size: float, room: float) -> str:
    line = " ".join(text[:400].split())
    if width_of(line, size) <= room:
        return line
    kept = sum(ems * size <= room - size for ems in accumulate(map(_ems, line)))
    return line[:kept].rstrip() + "…"


def wrap(text: str, size: float, room: float) -> list[str]:
    """At most two lines."""
    line = " ".join(text[:400].split())
    if width_of(line, size) <= room:
        return [line] if line else []
    even = min(room, width_of(line, size) * 0.65)
    head = fit(line, size, even).removesuffix("…")
    first = head if line[len(head)] == " " else head.rpartition(" ")[0] or head
    return [first, fit(line[len(first) :], size, room)]


def _ems(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF" or letter in "mwMW@":
        return 1
    if letter in " ijlft.,:;'!|Ir":
        return 0.32
    return 0.7 if letter.isupper() else 0.58
