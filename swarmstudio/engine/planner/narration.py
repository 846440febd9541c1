"""Telling "I will hand this to X" from a reply that merely mentions X."""

import re
from collections.abc import Iterable

_ENDING = 400  # characters: an announcement closes a reply
_SENTENCE = re.compile(r"[^.!?\n。！？]+[.!?。！？]?")
_INTENT = re.compile(
    r"""
    \b(?:i|we)(?:['’]ll|\ will|\ shall|(?:['’]m|\ am|['’]re|\ are)\ (?:now\ )?going\ to|\ need\ to)\ (?:\w+\ ){0,2}?
        (?:hand|pass|transfer|forward|route|refer|connect|send|escalate|delegate|ask|switch|put\ you|turn\ \w+\ over)\b
  | \blet(?:\ me|['’]s)\ (?:\w+\ ){0,2}?(?:hand|pass|transfer|forward|route|refer|connect|send|escalate|delegate|ask)\b
  | (?:^\W*(?:now\ )?|\b(?:i['’]m|i\ am|we['’]re|we\ are)\ (?:now\ )?)
        (?:handing|passing|transferring|forwarding|routing|connecting|escalating|delegating)\b(?=.*\b(?:to|with)\b)
  | \bi\ (?:now\ )?(?:hand|pass|transfer)\b
  | \bi(?:['’]ve|\ have)\ (?:now\ )?(?:handed|passed|transferred|forwarded)\b
  | ^\W*(?:over|hand[\ -]?(?:off|over)|transfer)\ to\b
  | \b(?:te|le|lo|la)\ (?:paso|transfiero|derivo|comunico)\b | \bvoy\ a\ (?:pasar|transferir|derivar)
  | 转接|转交|转给|移交|交给
    """,
    re.VERBOSE,
)
_NOT_NOW = re.compile(r"\b(?:if|unless|once|when|whenever|should|not|never|si|no)\b|n['’]t\b|[?？]$|如果|不")


def announced(reply: str, teammates: Iterable[str]) -> str | None:
    """The teammate whom the end of the reply says the work now goes to."""
    names = {_words(name): name for name in sorted(teammates, key=len, reverse=True)}
    for sentence in reversed(_SENTENCE.findall(_words(reply[-_ENDING:]))[-3:]):
        intent = _INTENT.search(sentence.strip())
        if intent and not _NOT_NOW.search(sentence):
            rest = sentence.strip()[intent.end() :]
            for words, name in names.items():
                if _names(rest, words):
                    return name
    return None


def _names(text: str, name: str) -> bool:
    if not name.isascii():
        return name in text
    # In "I'll send the flight details" the word is no teammate; in "to flight" or "ask the flight agent" it is.
    word = rf"{re.escape(name)}(?![a-z0-9])"
    after_preposition = rf"(?:\b(?:to|with|al|con)|^\W*a)\W+(?:(?:the|our|my|el|la|colleague|teammate|agent)\W+)*{word}"
    as_object = rf"^\W*(?:(?:the|our|my)\W+)?{word}\W*(?:$|(?:agent|team|specialist|to|for|about)\b)"
    return re.search(f"{after_preposition}|{as_object}", text) is not None


def _words(text: str) -> str:
    return text.casefold().replace("_", " ")
