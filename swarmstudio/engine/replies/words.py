"""Short answers: `**Yes.**` says yes, and so does `Answer: yes`. `Yes?` and `Yes, but not yet` do not."""

import re
import unicodedata
from contextlib import suppress
from typing import Any

from swarmstudio.engine import schemas

_PAIRS = {
    "*": "*",
    "_": "_",
    "`": "`",
    '"': '"',
    "'": "'",
    "“": "”",
    "‘": "’",
    "«": "»",
    "「": "」",
    "(": ")",
    "[": "]",
}
_STOPS = ".!。！।۔"
# A heading, a quote, a bullet (but not a minus sign), a fence's language, or a label that cannot change the meaning.
_LEAD = re.compile(
    r"(?:#{1,6}|[>•*-])[ \t]++(?![0-9])|(?<=```)(?:text|json)\n"
    r"|(\*\*|)(?:my |final )?(?:answer|decision|verdict)(?::\1|\1:)",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"([+-]?)([0-9]{1,300}+)(\.[0-9]++)?+([eE][+-]?[0-9]++)?+")
_MOST_DECORATION = 200  # characters; this runs on the loop that all runs share, for each choice and condition
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


def spelled(value: Any) -> str:
    """So that `Yes` is `yes`, `true` is `"true"` and 4.0 is 4, however YAML or the model spelt them."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return (value if isinstance(value, str) else schemas.compact(value)).strip().casefold()


def undecorated(text: str) -> str:
    """Without the emphasis, quotes, label and full stop around it."""
    text = text.strip()
    start, end = 0, len(text)
    while start < end and start + len(text) - end < _MOST_DECORATION:
        if text[start].isspace():
            start += 1
        elif text[end - 1].isspace() or text[end - 1] in _STOPS:
            end -= 1
        elif lead := _LEAD.match(text, start, end):
            start = lead.end()
        elif end - start > 1 and _PAIRS.get(text[start]) == text[end - 1]:
            start, end = start + 1, end - 1
        else:
            break
    return text[start:end]


def number(text: str) -> int | float | None:
    """None for `1,000`, which is one in some countries, and for `(4)`, which is minus four in accounts."""
    found = None if "(" in text else _NUMBER.fullmatch(undecorated(text).replace("−", "-"))
    if found:
        with suppress(ValueError):
            value: int | float = schemas.parse(f"{found[1].strip('+')}{int(found[2])}{found[3] or ''}{found[4] or ''}")
            return value
    return None


def truth(text: str) -> bool | None:
    return _TRUTHS.get(undecorated(text).casefold())


def means(said: Any, wanted: Any) -> bool:
    """Whether the two are the same answer, though they may be spelled differently."""
    if isinstance(said, str) and _is_longer(said, wanted):
        return False
    if spelled(said) == spelled(wanted):
        return True
    if isinstance(said, bool) and isinstance(wanted, str):
        return truth(wanted) is said
    if not isinstance(said, str):
        return False
    if isinstance(wanted, bool):
        return truth(said) is wanted
    if isinstance(wanted, int | float):
        return number(said) == wanted
    return isinstance(wanted, str) and _words(said) == _words(wanted) != []


def choice(said: Any, choices: list[Any]) -> list[Any]:
    """The choices that it means. One that is spelled the same wins, and if it means two different ones, none does."""
    spelling = spelled(said)
    if exact := [each for each in choices if spelled(each) == spelling]:
        return exact
    near = [each for each in choices if not _is_longer(spelling, each) and means(said, each)]
    return [] if any(_rivals(each, near[0]) for each in near) else near


def _is_longer(said: str, wanted: Any) -> bool:
    """Than any spelling of it can be. A number has up to 300 digits."""
    return len(said.strip()) > 3 * (len(spelled(wanted)) + _MOST_DECORATION)


def _rivals(one: Any, other: Any) -> bool:
    return type(one) is type(other) and spelled(one) != spelled(other)


def _words(text: str) -> list[str]:
    # Normalizing a long run of accents takes quadratic time.
    plain = unicodedata.normalize("NFC", undecorated(text)) if len(text) < 1000 else undecorated(text)
    return re.sub(r"(?<=[^\W\d_])[_-](?=[^\W\d_])", " ", plain.casefold()).split()


def name_key(name: str) -> str:
    """The same for `userId`, `user_id` and `User ID`."""
    return re.sub(r"[\s_-]+", "", name.casefold())
