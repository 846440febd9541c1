"""Keeping a text from passing for the studio's own words. A model tells who said what only by our headings."""

import re

_GAP = r"[\s*_`\u00ad\u200b-\u200f\u2060\ufeff]{0,8}+"
_LABEL = rf"(?i:turn){_GAP}[#-]?\d{{1,9}}|(?:Item|File) \d{{1,9}}|Now|NOW|Results|Earlier parts[^\]\n]{{0,40}}"
_HEADING = re.compile(rf"[\[［【〔⟦]({_GAP}(?:{_LABEL}){_GAP})[\]］】〕⟧]")
# The words by which a turn's transcript reports a result or a handoff.
_REPORTS = ("), which returned:", "The tool returned:", "The user answered:")
# These are everyday words too, so they count only in the shape of our lines. "Result of" is for models without tools.
_LINE_WORDS = (" answered:", " handed off to ", "Result of ")
_REPORT_LINE = re.compile(r"^[^\n]{1,80}? (?:answered:|handed off to \S)|^\W{0,8}Result of [\w-]{1,64}:", re.MULTILINE)
_LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x85\u2028\u2029]")


def inert(text: str) -> str:
    """The text as it is, unless part of it looks like a heading or a report of ours. Then all of it is quoted."""
    defused, count = _HEADING.subn(r"(\1)", text)
    return "> " + _LINE_BREAK.sub("\n> ", defused) if count or _reports(text) else text


def _reports(text: str) -> bool:
    if any(words in text for words in _REPORTS):
        return True
    return any(words in text for words in _LINE_WORDS) and _REPORT_LINE.search(text) is not None
