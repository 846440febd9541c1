"""What every search box means: words and "quoted phrases", each anywhere in the text, in any letter case."""

import re

from django.db import connection
from django.db.models import Q

_TERM = re.compile(r'(?<!\S)["“„«]([^"“”„«»]+)["”“»](?!\S)|(\S+)')


def terms(query: str) -> list[str]:
    found = (" ".join(phrase.split()) or word for phrase, word in _TERM.findall(query))
    return list(filter(None, found))


def holds(term: str, *columns: str) -> Q:
    # SQLite's LIKE knows the letter case of ASCII only.
    by_regex = connection.vendor == "sqlite" and has_case_beyond_ascii(term)
    lookup, value = ("iregex", re.escape(term)) if by_regex else ("icontains", term)
    return Q(*((f"{column}__{lookup}", value) for column in columns), _connector=Q.OR)


def has_case_beyond_ascii(term: str) -> bool:
    return any(not character.isascii() and character.lower() != character.upper() for character in term)
