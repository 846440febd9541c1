"""Images that tools returned. A result names its image in a line, and whoever is shown that line is shown the image."""

import re
from collections.abc import Iterable, Mapping, Sequence

from swarmstudio.engine.ports import Image, Message, ToolMessage, UserMessage

MOST = 5  # the latest, in one request. A tool that takes screenshots would otherwise fill the context with old ones
_KEPT = "kept as the image "
_NAME = re.compile(rf"{_KEPT}([^\]\n]+)\]")


def line(media_type: str, size: int, name: str) -> str:
    return f"[{media_type}, {size:,} bytes: {_KEPT}{name}]"


def named_in(texts: Iterable[str]) -> list[str]:
    return [name for text in texts if _KEPT in text for name in _NAME.findall(text)]


def results_of(step: Sequence[Message]) -> list[str]:
    return [message.text for message in step if isinstance(message, ToolMessage)]


def place(
    images: Mapping[str, Image], others: Sequence[str], steps: Sequence[list[Message]]
) -> tuple[tuple[Image, ...], list[list[Message]]]:
    """Those of other turns, and the steps with their own. Each is shown once, where it was last returned.

    Chat completions allow no image in a tool's message, so a user's message follows with them.
    """
    rest = dict(images)

    def take(texts: Sequence[str]) -> tuple[Image, ...]:
        return tuple(rest.pop(name) for name in named_in(texts) if name in rest)

    placed = []
    for step in reversed(steps):
        own = take(results_of(step))
        placed.append([*step, UserMessage(caption(own), own)] if own else step)
    return take(others), placed[::-1]


def caption(images: Sequence[Image]) -> str:
    return f"[Images that tools returned] {', '.join(image.name for image in images)}" if images else ""
