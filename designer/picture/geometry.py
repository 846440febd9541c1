"""Boxes, and the curves between them. A point or size is a complex number, x + yj."""

from collections.abc import Iterable
from dataclasses import dataclass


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


def arc(source: complex, target: complex, bend: float) -> Curve:
    """Passes `bend` to the left of the straight line. A wide one leaves sideways, to clear its ends' neighbours."""
    along = target - source
    push = along / (abs(along) or 1) * -1j * bend * 4 / 3
    lead = along * (0.05 if abs(bend) > 200 else 1 / 3)
    return Curve(source, source + lead + push, target - lead + push, target)


def loop(box: Box, lane: int) -> Curve:
    rise, reach = -1j * (box.size.imag / 2 + 80 + 56 * lane), 120 + 50 * lane
    return Curve(box.centre, box.centre + rise - reach, box.centre + rise + reach, box.centre)
