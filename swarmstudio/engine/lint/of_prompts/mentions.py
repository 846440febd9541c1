"""Finding teammates' names in a prompt, and telling "hand off to hotel" from "find a hotel"."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

_LOOK_BACK = 120
_MOST_OF_A_NAME = 30
_SENTENCE_END = re.compile(r"[.!?;]\s|[。！？；]")
_SENDS = re.compile(
    r"""
    (?: \b(?:hand(?:s|ing|off|over)?|pass(?:es|ing)?|transfer(?:s|ring)?|rout(?:e|es|ing)|forward(?:s|ing)?
          |delegat(?:e|es|ing)|send(?:s|ing)?|escalat(?:e|es|ing)|refer|redirect|switch|give|leave|go(?:es)?)
        \b.{0,70}\bto
      | \b(?:ask|consult|call|involve|bring\ in|check\ with)
      | \b(?:pasa|transfiere|deriva)\w*.{0,50}\bal?
      | 转给|交给|转交给?|转接|移交给?
    )[\s`'"*“@]*(?:(?:the|our|your)\s+)?(?:(?:agent|teammate|colleague)\s+)?[`'"*“@]*$
    """,
    re.VERBOSE | re.DOTALL,
)
_FORBIDS = re.compile(r"(?:\b(?:never|do not|must not|cannot|nunca)|n['’]t)\s+(?:\w+\s+)?$|不要$")
# A name that is also an everyday word must end its phrase: "send it to hotel", but not "send it to hotel guests".
_ENDS_PHRASE = re.compile(
    r"[^\w\s'’-]|\s*$|\s+(?:[^\w\s]|(?:agent|team|specialist|if|when|whenever|once|for|and|or|to|with|about|so|at|who"
    r"|which|instead|first|only|immediately|after|before|until|again|as|because|in|on|what|whether|unless)\b)"
)
_DISTINCTIVE = re.compile(r"\w_\w|[a-z][A-Z]|[A-Za-z]\d|[^\x00-\u2e7f]{2}")
_EDGE_TOOL = re.compile(r"\b(?:transfer_to|ask)_(\w{1,64})")
_RECIPIENT = re.compile(
    r"\b(?P<verb>hand(?:s|ing)?[ -]?(?:off|over|back)?|pass|transfer|delegate|route|escalate|forward|send)\b"
    r"[^.!?;\n]{0,50}?\bto\s+[`'\"*“@]*(?P<name>[^\W\d]\w{1,63})",
    re.IGNORECASE,
)
_NOT_A_NAME = re.compile(
    r"the|an|another|(?:any|every|some|no)(?:body|one)?|each|her|him|his|its?|me|my|one|others?|our|that|their|them"
    r"|these|this|those|us|who(?:m|ever)|you|your|yourself|do|be|get|people|staff"
    r"|(?:human|user|teammate|agent|customer|specialist)s?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Recipient:
    """Whoever a prompt says to pass work to, whether or not the team has them."""

    name: str
    is_certain: bool  # it cannot be an everyday word, as "savings" is in "transfer it to savings"


def recipients_in(prompt: str) -> Iterator[Recipient]:
    for found in _EDGE_TOOL.finditer(prompt):
        yield Recipient(found[0], is_certain=True)
    for found in _RECIPIENT.finditer(prompt):
        name, before = found["name"], prompt[max(0, found.start() - _LOOK_BACK) : found.start()].casefold()
        ends_phrase = _ENDS_PHRASE.match(prompt, found.end()) and not re.match(
            r"[@/]|[.:]\S", prompt[found.end() : found.end() + 2]
        )
        if ends_phrase and not _NOT_A_NAME.fullmatch(name) and not _FORBIDS.search(before):
            yield Recipient(name, is_certain=found["verb"].casefold().startswith("hand"))


@dataclass(frozen=True)
class Mention:
    name: str
    sends: bool  # the prompt says to pass work to it


def is_distinctive(name: str) -> bool:
    """Whether the name could not be an everyday word or phrase."""
    return _DISTINCTIVE.search(name) is not None


class Mentions:
    def __init__(self, names: Iterable[str]) -> None:
        self.names = {_words(name): name for name in names if len(name) <= _LOOK_BACK}
        longest_first = sorted(self.names, key=len, reverse=True)
        self.pattern = re.compile(rf"(?<![a-z0-9])(?:{'|'.join(map(re.escape, longest_first))})(?![a-z0-9])")

    def found_in(self, prompt: str) -> Iterator[Mention]:
        text = _words(prompt)
        counts: Counter[str] = Counter()
        for found in self.pattern.finditer(text) if self.names else ():
            name = self.names[found[0]]
            counts[name] += 1
            if counts[name] > _MOST_OF_A_NAME:
                continue
            sends = _sends(text[max(0, found.start() - _LOOK_BACK) : found.start()])
            if sends is None:
                continue
            if sends and (is_distinctive(name) or _ENDS_PHRASE.match(text, found.end())):
                yield Mention(name, sends=True)
            elif is_distinctive(name) and name in prompt:
                yield Mention(name, sends=False)


@lru_cache(maxsize=4096)  # agents often share a passage that lists the whole team
def _sends(before: str) -> bool | None:
    """Whether these words pass work to the name after them; None if they forbid that."""
    sentence = _SENTENCE_END.split(before)[-1]
    sends = _SENDS.search(sentence)
    return None if sends and _FORBIDS.search(sentence[: sends.start()]) else sends is not None


def _words(text: str) -> str:
    # A line that is only wrapped goes on; a blank line or a list item starts a new sentence.
    sentences = re.sub(r"\n(?=[ \t]*[\n*-])", ". ", text)
    return " ".join(sentences.casefold().replace("_", " ").split())
