"""Where edges run between boxes, and where their labels sit.

These are the rules of frontend/graph/geometry.ts, which routes in the browser because it must follow a drag.
A browser test holds the two to the same curves.
"""

import math
from collections.abc import Sequence

from designer.picture.geometry import Box, Curve, arc, around, loop
from designer.picture.layout import NODE

_NARROWEST_LANE, _WIDEST_LANE = 52, 104
_DETOURS = (0, *(side * detour for detour in (70, 140, 210, 280, 360, 460) for side in (1, -1)))
_LABEL_STOPS = (0.5, 0.38, 0.62, 0.28, 0.72, 0.2, 0.8)
_STAGGERED_STOPS = (0.33, 0.25, *_LABEL_STOPS)
_SAMPLE_GAP, _MOST_SAMPLES = 45, 40
_ELBOW_ROOM = 240
_CLEARANCE = 16
_LABEL_MARGIN = 6 + 6j


class EdgeRouter:
    """Routes the edges of one picture in turn, each clear of what came before it."""

    def __init__(self, cards: Sequence[Box]) -> None:
        self._taken = list(cards)
        self._apexes: list[complex] = []

    def curves(self, first: Box, second: Box, forwards: Sequence[bool], obstacles: Sequence[Box]) -> list[Curve]:
        """A curve of its own for each edge between two boxes, all moved aside together if obstacles are in the way."""
        if first == second:
            return [loop(first, lane).between(first, first) for lane in range(len(forwards))]
        a, b = first.centre, second.centre
        return [
            arc(a, b, bend).between(first, second) if forward else arc(b, a, -bend).between(second, first)
            for bend, forward in zip(self._bends(a, b, len(forwards), obstacles), forwards, strict=True)
        ]

    def _bends(self, a: complex, b: complex, count: int, obstacles: Sequence[Box]) -> list[float]:
        # Side by side, boxes show each other their short edge, which has room for narrower lanes only.
        width = _NARROWEST_LANE + (_WIDEST_LANE - _NARROWEST_LANE) * abs((b - a).imag) / (abs(b - a) or 1)
        lanes = [((count - 1) / 2 - lane) * width for lane in range(count)]
        costs: dict[int, float] = {}
        for detour in _DETOURS:
            costs[detour] = self._cost(a, b, lanes, detour, obstacles)
            if not costs[detour]:
                break
        if best := min(costs, key=costs.__getitem__):
            self._apexes.append(arc(a, b, best).at(0.5))
        return [lane + best for lane in lanes]

    def _cost(self, a: complex, b: complex, lanes: list[float], detour: int, obstacles: Sequence[Box]) -> float:
        if not all(_is_clear(a, b, lane + detour, obstacles) for lane in lanes):
            # With no way round, a slight bend at least keeps the edge off those that run straight between the boxes.
            return 1 if detour else 2
        # Two edges that go round the same boxes are easier to follow on opposite sides.
        apex = arc(a, b, detour).at(0.5)
        return 0.5 if detour and any(abs(apex - other) < _ELBOW_ROOM for other in self._apexes) else 0

    def label(self, size: complex, curve: Curve, first: Box, second: Box, has_twin: bool) -> Box:
        """The spot nearest the middle of the curve where the label covers least."""
        # One above the other, a pair's labels are wider than their lanes, so each lies nearer its own source.
        is_steep = abs((second.centre - first.centre).imag) > NODE.imag * 2
        stops = _STAGGERED_STOPS if has_twin and is_steep else _LABEL_STOPS
        spots = (Box(curve.at(stop), size + _LABEL_MARGIN) for stop in stops)
        self._taken.append(min(spots, key=lambda spot: max(map(spot.overlap, self._taken), default=0)))
        return Box(self._taken[-1].centre, size)


def _is_clear(a: complex, b: complex, bend: float, obstacles: Sequence[Box]) -> bool:
    curve, samples = arc(a, b, bend), min(math.ceil((abs(b - a) + abs(bend) * 2) / _SAMPLE_GAP), _MOST_SAMPLES)
    points = [curve.at(step / samples) for step in range(1, samples)]
    if not points:
        return True
    reach = around((Box(point, 0) for point in points), _CLEARANCE)
    return not any(box.holds(point, _CLEARANCE) for box in obstacles if box.overlap(reach) for point in points)
