"""Every request of a run, exactly as it was sent, in space that grows only with what is new.

A request's JSON is cut where a message, a turn of the transcript or the tool list begins. Each distinct piece is
stored once, and a call names its pieces by ranges. Where the cuts fall changes only the size, never the text.
"""

import json
import re

from pydantic_core import to_json

from swarmstudio.engine.events import Json, Pieces

_CUT = re.compile(
    r'(\\n\\n\[(?:Turn \d|Now\])|\{"role":|\{"type":"(?:reasoning|function_call)"|"(?:tools|format|response_format)":)'
)


class Archive:
    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._places: dict[str, int] = {}

    def add(self, new: list[str]) -> None:
        for piece in new:
            self._places[piece] = len(self._pieces)
            self._pieces.append(piece)

    def pack(self, body: Json) -> Pieces:
        """Describe a request. The archive takes in what is new when the event is folded."""
        parts = _CUT.split(to_json(body).decode())
        new: dict[str, int] = {}
        ranges: list[tuple[int, int]] = []
        start = end = -1
        for piece in (parts[0], *map(str.__add__, parts[1::2], parts[2::2])):
            place = self._places.get(piece)
            if place is None:
                place = new.setdefault(piece, len(self._pieces) + len(new))
            if place != end:
                ranges.append((start, end))
                start = place
            end = place + 1
        return Pieces(new=list(new), ranges=[*ranges[1:], (start, end)])

    def unpack(self, request: Pieces) -> Json:
        body: Json = json.loads("".join("".join(self._pieces[start:end]) for start, end in request.ranges))
        return body
