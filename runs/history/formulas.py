"""Keeping text from being run as a formula by the spreadsheet that opens our CSV."""

import unicodedata


def is_formula(text: str) -> bool:
    """Also after leading space, and in full-width forms. An apostrophe in front keeps such a cell text."""
    return unicodedata.normalize("NFKC", text.lstrip()[:1]) in ("=", "+", "-", "@")
