"""Every request of a run, exactly as it was sent, in space that grows only with what is new.

A request's JSON is cut where a message, a turn of the transcript or the tool list begins. Each distinct piece is
stored once, and a call names its pieces by ranges. Where the cuts fall changes only the size, never the text.
An earlier run's exchange is one piece, marked as quoted, so that the store can keep it with that run.
"""

import json
import re
from collections.abc import Sequence
from uuid import uuid4

from pydantic_core import to_json

from swarmstudio.engine.events import DELETED, Json, Pieces

_CUT = re.compile(
    r'(\\n\\n\[(?:Turn \d|Now\])|\{"role":|\{"type":"(?:reasoning|function_call)"|"(?:tools|format|response_format)":)'
)
_FACT = '"value":"'
_USER, _ASSISTANT, _END = f'{{"role":"user","content":"{DELETED}', f'{{"role":"assistant","content":"{DELETED}', '"},'
# What stands for a quoted piece whose run was deleted. The first is a whole exchange; 0.1.0 cut those finer.
STUBS = (_USER + _END + _ASSISTANT + _END, _USER + _END, _ASSISTANT + _END, _USER, _ASSISTANT, "", _END)


class Archive:
    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._places: dict[str | tuple[int, str], int] = {}  # a quoted piece by its exchange too

    def add(self, new: list[str], quoted: Sequence[tuple[int, int, int, int]] = ()) -> None:
        numbers = {index + step: first + step for index, first, count, _ in quoted for step in range(count)}
        for index, piece in enumerate(new):
            self._places[(numbers[index], piece) if index in numbers else piece] = len(self._pieces)
            self._pieces.append(piece)

    def pack(self, body: Json, exchanges: Sequence[int] = ()) -> Pieces:
        """Describe a request whose messages begin with these exchanges. The archive takes it in when it is folded."""
        new: dict[str | tuple[int, str], int] = {}
        ranges: list[tuple[int, int]] = []
        start = end = -1
        for piece in _with_quotes(body, exchanges) if exchanges else _cut(to_json(body).decode()):
            place = self._places.get(piece)
            if place is None:
                place = new.setdefault(piece, len(self._pieces) + len(new))
            if place != end:
                ranges.append((start, end))
                start = place
            end = place + 1
        return Pieces(
            new=[piece if isinstance(piece, str) else piece[1] for piece in new],
            ranges=[*ranges[1:], (start, end)],
            quoted=_quoted(list(new)) if exchanges else [],
        )

    def unpack(self, request: Pieces) -> Json:
        body: Json = json.loads("".join("".join(self._pieces[start:end]) for start, end in request.ranges))
        return body


def _cut(text: str) -> list[str]:
    parts = _CUT.split(text)
    pieces = [parts[0], *map(str.__add__, parts[1::2], parts[2::2])]
    if _FACT in text:
        # The store finds a remembered fact only if it is in one piece, whatever headings its text imitates.
        for index in reversed(range(1, len(pieces))):
            while index < len(pieces) and _FACT in pieces[index - 1] and pieces[index].startswith("\\n"):
                pieces[index - 1] += pieces.pop(index)
    return pieces


def _with_quotes(body: Json, exchanges: Sequence[int]) -> list[str | tuple[int, str]]:
    """Every format has one list of messages, in which the history follows the system's message, two to an exchange."""
    name = "messages" if "messages" in body else "input"
    messages = body[name]
    first = int(messages[0]["role"] in ("system", "developer"))
    last = first + 2 * len(exchanges)
    gap = uuid4().hex
    before, after = to_json(body | {name: [*messages[:first], gap, *messages[last:]]}).split(to_json(gap) + b",")
    pairs = (to_json(messages[at : at + 2]).decode()[1:-1] + "," for at in range(first, last, 2))
    return [*_cut(before.decode()), *zip(exchanges, pairs, strict=True), *filter(None, _cut(after.decode()))]


def _quoted(new: Sequence[str | tuple[int, str]]) -> list[tuple[int, int, int, int]]:
    runs: list[tuple[int, int, int, int]] = []
    for index, piece in enumerate(new):
        if isinstance(piece, tuple):
            first, number, count, _ = runs[-1] if runs else (-1, -1, 0, 0)
            if (first + count, number + count) == (index, piece[0]):
                runs[-1] = (first, number, count + 1, 0)
            else:
                runs.append((index, piece[0], 1, 0))
    return runs
