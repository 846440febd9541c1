"""Results in a form that a model can read."""

import json
import re

# Every escape is matched, so that the second half of an escaped backslash is not taken to begin one.
_ESCAPE = re.compile(r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\u[0-9a-f]{4}|\\.", re.IGNORECASE)
_JSON_START = re.compile(r'\s*+[{["]')


def unescaped(text: str) -> str:
    """JSON, or lines of it, with `\\u4e0a` as `上`. Most servers escape all but ASCII, which few models can read."""
    if "\\u" not in text or not _JSON_START.match(text):
        return text
    if _is_json(text) or all(_is_json(line) for line in text.split("\n") if line.strip()):
        return _ESCAPE.sub(_letter, text)
    return text


def not_text(media_type: str, size: int) -> str:
    return f"[{media_type}, {size:,} bytes: not text, so it is left out]"


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _letter(escape: re.Match[str]) -> str:
    letter: str = json.loads(f'"{escape[0]}"')
    stays_escaped = letter < "\xa0" or "\ud800" <= letter <= "\udfff" or letter in "\u2028\u2029"
    return escape[0] if stays_escaped else letter
