"""Text in any script as terms to search by. Other processes import this, so it needs no Django."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from hashlib import blake2b
from itertools import pairwise

EVERY_PASSAGE = ""  # a term that each passage is given, so that its count is the collection's

_HAN = "\u3005\u3400-\u9fff\U00020000-\U0003ffff"
# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han have no spaces, and Korean joins particles to its words.
_UNSPACED = f"\u0e00-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7a3{_HAN}"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # `\w` leaves out their vowel signs
_RUN = re.compile(f"([{_UNSPACED}]+)|((?:[^\\W_{_UNSPACED}]|[{_INDIC}])+)")
_WRAP = re.compile(f"\n(?<=[{_UNSPACED}]\n)(?=[{_UNSPACED}])")  # a PDF's lines end in the middle of their words
_WORD_BY_ITSELF = re.compile(f"[\uac00-\ud7a3{_HAN}]")
# Accents, Hebrew and Arabic vowel points, soft hyphens and joiners: people leave them out as they type.
_OPTIONAL = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u00ad\u200b-\u200d]")
_ARTICLE = re.compile("^[وفبك]?ال(?=...)")
_ENDING = re.compile("(?<=...)(?:ing|ed|[aeiouyаеиоуыэюяьαεηιουω]*[sσ]?|[\u093e-\u094c\u0902]+|ة|ات)$")
_STEM_LENGTH = 6
_LONGEST_WORD = 40


def terms(text: str) -> Iterator[str]:
    """Each word and its stem. Where no space parts the words, each pair of characters."""
    plain = _OPTIONAL.sub("", unicodedata.normalize("NFKD", text).casefold()).replace("ı", "i")
    for unspaced, word in _RUN.findall(_WRAP.sub("", unicodedata.normalize("NFC", plain))):
        if word:
            yield from _forms(word[:_LONGEST_WORD])
        else:
            yield from map("".join, pairwise(unspaced))
            yield from _WORD_BY_ITSELF.findall(unspaced) if len(unspaced) > 1 else unspaced


@lru_cache(maxsize=10_000)
def _forms(word: str) -> tuple[str, ...]:
    """Cutting a word short serves as a stem in most languages. Numbers and codes must match whole."""
    if any(map(str.isdigit, word)):
        return (word,)
    stem = _ENDING.sub("", _ARTICLE.sub("", word), count=1)[:_STEM_LENGTH]
    return (stem,) if len(word) <= _STEM_LENGTH else (stem, word)


def key(term: str, collection: bytes) -> str:
    """A term as the index has it. Each collection has keys of its own, so no other one slows or skews its search."""
    return blake2b(term.encode(errors="replace"), digest_size=6, salt=collection).hexdigest()
