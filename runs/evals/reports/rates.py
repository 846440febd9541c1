"""Pass rates: how sure one is, and whether two differ."""

from dataclasses import dataclass
from math import exp, lgamma, sqrt
from statistics import NormalDist
from typing import Literal

Comparison = Literal["better", "worse", "too_few"]

RISK = 0.05
_Z = NormalDist().inv_cdf(1 - RISK / 2)


@dataclass(frozen=True)
class Rate:
    passed: int
    total: int

    @property
    def failed(self) -> int:
        return self.total - self.passed

    @property
    def share(self) -> float | None:
        return self.passed / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% score interval."""
        if not self.total:
            return 0.0, 1.0
        centre = self.passed + _Z**2 / 2
        reach = _Z * sqrt(self.passed * (self.total - self.passed) / self.total + _Z**2 / 4)
        low, high = ((centre + side * reach) / (self.total + _Z**2) for side in (-1, 1))
        return (low if self.passed else 0.0), (high if self.passed < self.total else 1.0)


def percent(share: float | None) -> str:
    """Never rounded to all or none: 999 of 1,000 is not 100%."""
    if share is None:
        return "–"
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def compare(rate: Rate, baseline: Rate) -> Comparison:
    if chance(rate, baseline) >= RISK:
        return "too_few"
    return "better" if rate.passed * baseline.total > baseline.passed * rate.total else "worse"


def chance(one: Rate, other: Rate) -> float:
    """How likely two equal teams are to differ this much: Fisher's exact test, two-sided.

    Exact, because evals are small, and an approximate test would call 2 of 2 better than 0 of 2.
    """
    passed = one.passed + other.passed
    every_way = _log_ways(one.total + other.total, passed)

    def likelihood(first: int) -> float:
        return exp(_log_ways(one.total, first) + _log_ways(other.total, passed - first) - every_way)

    # The margin keeps rounding from dropping a split that is exactly as likely as the one seen.
    seen = likelihood(one.passed) * (1 + 1e-7)
    splits = map(likelihood, range(max(0, passed - other.total), min(one.total, passed) + 1))
    return min(1.0, sum(split for split in splits if split <= seen))


def _log_ways(total: int, chosen: int) -> float:
    return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)
