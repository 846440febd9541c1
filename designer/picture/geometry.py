"""Boxes, and the curves between them. A point or size is a complex number, x + yj."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_LANE = 70
_DETOURS = [step * side for step in range(0, 640, 80) for side in (1, -1)][1:]
_SAMPLES = [step / 20 for step in range(1, 20)]


@dataclass(frozen=True)
class Box:
    centre: complex
    size: complex

    @property
    def corner(self) -> complex:
        return self.centre - self.size / 2

    def holds(self, point: complex, margin: float = 0) -> bool:
        away = point - self.centre
        return abs(away.real) < self.size.real / 2 + margin and abs(away.imag) < self.size.imag / 2 + margin

    def overlap(self, other: "Box") -> float:
        away, room = self.centre - other.centre, (self.size + other.size) / 2
        return max(0, room.real - abs(away.real)) * max(0, room.imag - abs(away.imag))


def around(boxes: Iterable[Box], margin: float = 0) -> Box:
    points = [point for box in boxes for point in (box.corner, box.corner + box.size)]
    low = complex(min(point.real for point in points), min(point.imag for point in points))
    high = complex(max(point.real for point in points), max(point.imag for point in points))
    return Box((low + high) / 2, high - low + margin * (2 + 2j))


@dataclass(frozen=True)
class Curve:
    """A cubic Bézier curve."""

    a: complex
    b: complex
    c: complex
    d: complex

    def at(self, t: float) -> complex:
        s = 1 - t
        return s * s * s * self.a + 3 * s * t * (s * self.b + t * self.c) + t * t * t * self.d

    def slope(self, t: float) -> complex:
        s = 1 - t
        return 3 * (s * s * (self.b - self.a) + 2 * s * t * (self.c - self.b) + t * t * (self.d - self.c))

    def between(self, source: Box, target: Box) -> "Curve":
        """The part that lies outside the boxes whose centres it joins."""
        start = self._leaves(source, 0, 0.5 if source == target else 1, 0)
        end = self._leaves(target, 1, 0.5 if source == target else start, 3)
        first, last, third = self.at(start), self.at(end), (end - start) / 3
        return Curve(first, first + self.slope(start) * third, last - self.slope(end) * third, last)

    def _leaves(self, box: Box, inside: float, outside: float, margin: float) -> float:
        for _ in range(12):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if box.holds(self.at(middle), margin) else (inside, middle)
        return outside


def curves(first: Box, second: Box, forwards: Sequence[bool], obstacles: Sequence[Box]) -> list[Curve]:
    """A curve of its own for each edge between two boxes, all moved aside together if obstacles are in the way."""
    if first == second:
        return [_loop(first, lane) for lane in range(len(forwards))]
    away = second.centre - first.centre
    width = _LANE * (0.7 + 0.4 * abs(away.imag) / (abs(away) or 1))
    lanes = [(lane - (len(forwards) - 1) / 2) * width for lane in range(len(forwards))]
    detour = _detour(first, second, lanes, obstacles)
    return [
        _arc(first, second, lane + detour).between(first, second)
        if forward
        else _arc(second, first, -lane - detour).between(second, first)
        for lane, forward in zip(lanes, forwards, strict=True)
    ]


def _detour(first: Box, second: Box, lanes: Sequence[float], obstacles: Sequence[Box]) -> float:
    hits: dict[float, int] = {}
    for detour in _DETOURS:
        points = [_arc(first, second, lane + detour).at(t) for lane in {lanes[0], lanes[-1]} for t in _SAMPLES]
        reach = around((Box(point, 0) for point in points), 12)
        hits[detour] = sum(box.holds(point, 12) for box in obstacles if box.overlap(reach) for point in points)
        if not hits[detour]:
            break
    return min(hits, key=hits.__getitem__)


def _arc(source: Box, target: Box, bend: float) -> Curve:
    along = target.centre - source.centre
    push = along / (abs(along) or 1) * -1j * bend * 4 / 3
    # A wide detour leaves sideways, so that it clears its ends' neighbours too.
    lead = along / 3 if abs(bend) < 150 else 0
    return Curve(source.centre, source.centre + lead + push, target.centre - lead + push, target.centre)


def _loop(box: Box, lane: int) -> Curve:
    rise, spread = -1j * (box.size.imag * 2 / 3 + 60 + 40 * lane), 110 + 40 * lane
    return Curve(box.centre, box.centre + rise - spread, box.centre + rise + spread, box.centre).between(box, box)
