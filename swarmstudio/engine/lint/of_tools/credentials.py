"""Keys typed into a team file, which is exported, shared and kept in every version."""

import re
from collections.abc import Iterator
from typing import Any

from swarmstudio.engine.lint.problems import Problem, error, setting
from swarmstudio.engine.teamfile import Document, Place

REMOVED = "[key removed]"

_SENSITIVE = (
    r"(?:[\w-]{0,30}?(?:api[_-]?key|secret|password|passwd|authorization|cookie|token)"
    r"|(?:[\w-]{0,30}[_-])?(?:key|auth|appid))"
)
_SENSITIVE_NAME = re.compile(_SENSITIVE, re.IGNORECASE)
_HARMLESS_NAME = re.compile(r"idempoten|page|next|sort|cache|public|partition", re.IGNORECASE)
_IN_QUERY = re.compile(rf"(?<=[?&])({_SENSITIVE})=([^&#]*)", re.IGNORECASE)
_IN_ADDRESS = re.compile(r"(?<=://)[^/@\s:{}]*:[^/@\s{}]+@")
_SCHEME = re.compile(r"(?:bearer|basic|token)\s+", re.IGNORECASE)
# The shapes that OpenAI and its kin, Google, GitHub, Hugging Face, Groq, Slack and AWS give their keys.
_KNOWN_SHAPES = re.compile(
    r"\b(?:sk-(?=[\w-]{0,200}\d)[\w-]{20,}|AIza[\w-]{35}|gh[pousr]_\w{30,}|github_pat_\w{30,}|hf_[A-Za-z0-9]{30,}"
    r"|gsk_\w{30,}|xox[abp]-[\w-]{20,}|AKIA[A-Z0-9]{16}\b)",
    re.ASCII,
)


def keys_in(document: Document) -> Iterator[Problem]:
    """Each place that holds a key. Its fix takes the key out, and no message repeats it."""
    for place, text, request in _texts(document, (), None):
        if request is None:
            clean, advice = _KNOWN_SHAPES.sub(REMOVED, text), "Give it to an http tool as `{secret.NAME}` instead."
        else:
            clean = _without_keys(text, place[len(request) :], str(request[-1]))
            advice = "Keep it on the Secrets page, and write `{secret.NAME}` here."
        if clean != text:
            message = f"This looks like a key, and a team file never holds one. {advice}"
            yield error("literal_key", message, place, setting("Take the key out", place, clean))


def _texts(value: Any, place: Place, request: Place | None) -> Iterator[tuple[Place, str, Place | None]]:
    """Every string, with the place of the http tool whose request it is part of."""
    if isinstance(value, str):
        yield place, value, request
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts(item, (*place, index), request)
    elif isinstance(value, dict):
        is_http = request is None and value.get("kind") == "http" and place[-2:-1] == ("tools",)
        for key, item in value.items():
            yield from _texts(item, (*place, key), place if is_http and key in ("url", "headers", "body") else request)


def _without_keys(text: str, within: Place, tool: str) -> str:
    def secret(label: str) -> str:
        return "{secret." + re.sub(r"[^A-Z0-9]+", "_", f"{tool} {label}".upper()).strip("_") + "}"

    if within == ("url",):
        text = _IN_ADDRESS.sub("", text)
        text = _IN_QUERY.sub(
            lambda pair: f"{pair[1]}={secret(pair[1])}" if _is_key(pair[1], pair[2]) else pair[0], text
        )
    elif _is_key(name := str(within[-1]), text):
        scheme = _SCHEME.match(text)
        return (scheme[0] if scheme else "") + secret("key" if name.lower() == "authorization" else name)
    return _KNOWN_SHAPES.sub(secret("key"), text)


def _is_key(name: str, value: str) -> bool:
    if "{" in value or not _SENSITIVE_NAME.fullmatch(name) or _HARMLESS_NAME.search(name):
        return False
    # A bare `key` is as often the name of a thing, so its value must look random too.
    return len(value) >= 16 and any(map(str.isdigit, value)) if name.lower() == "key" else len(value) >= 6
