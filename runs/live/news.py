"""What workers tell hubs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import TypeAdapter

from swarmstudio.engine.ports import Channel


class Piece(NamedTuple):
    """Streamed text. `call` is the seq of its model_called event, and `offset` the length of what came before it."""

    turn: int
    call: int
    channel: Channel
    offset: int
    text: str


@dataclass
class News:
    """The run is stored up to `seq`, and `lines` are the last of those events."""

    run: str
    seq: int
    lines: Sequence[str] = ()
    pieces: list[Piece] = field(default_factory=list)
    ended: bool = False


BUNDLE = TypeAdapter(list[News])
