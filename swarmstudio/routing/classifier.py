"""Ridge regression on the examples' vectors, calibrated by scoring each example without itself.

Distances are measured against the usual distance between examples of different routes, so that the same rules hold for
an encoder that calls everything similar.
"""

from collections.abc import Mapping, Sequence
from math import inf

import numpy as np

from swarmstudio.encoders import Vectors
from swarmstudio.engine.events import Likeness
from swarmstudio.engine.ports import Match

# As shares of the usual distance:
RIDGE = 0.7
REWORDED = 0.3  # a message this near an example says the same thing
RELATED = 0.72  # one that is further than this from every example is about something else

PRECISION = 0.96  # of the examples that count as clear, when each is left out
NEVER_CLEAR = 0.2  # the share of the examples, those with the lowest confidence, that never do
FEWEST_CLEAR = 5  # fewer prove nothing about the precision
_ROUNDING = 1e-3


class Classifier:
    def __init__(self, routes: Mapping[str, Sequence[str]], vectors: Vectors) -> None:
        """`vectors` has a row for each example, in order. A route may have no examples, but one must."""
        self._routes = [route for route, examples in routes.items() if examples]
        self._examples = [example for examples in routes.values() for example in examples]
        self._labels = np.repeat(np.arange(len(self._routes)), [len(routes[route]) for route in self._routes])
        self._vectors = vectors
        similarity = (vectors @ vectors.T).astype(float)
        others = ~np.eye(len(vectors), dtype=bool)
        rivals = self._labels[:, None] != self._labels
        pairs = similarity[rivals if rivals.any() else others]
        self._usual = max(1 - float(pairs.mean()) if pairs.size else 0, _ROUNDING)
        wanted = np.eye(len(self._routes))[self._labels]
        inverse = np.linalg.inv(similarity + RIDGE * self._usual * np.eye(len(vectors)))
        self._weights = (inverse @ wanted).astype(np.float32)
        self._threshold, self._reach = inf, RELATED * self._usual
        if rivals.any():
            self._threshold = self._calibrate(wanted - self._weights / np.diag(inverse)[:, None])
        if rivals.any() and len(self._routes) < len(routes):
            # A message for a route with no examples may well be nearest to those of a related one.
            nearest = np.where(others & ~rivals, similarity, -1).max(axis=1)
            self._reach = min(self._reach, 1 - float(np.quantile(nearest, 0.75)))

    def _calibrate(self, scores: np.ndarray) -> float:
        """The lowest confidence at which the examples, each left out in turn, were routed precisely enough."""
        confidence = _confidence(scores)
        order = np.argsort(-confidence)[: round(len(scores) * (1 - NEVER_CLEAR))]
        counts = np.arange(1, len(order) + 1)
        right = np.cumsum(scores.argmax(axis=1)[order] == self._labels[order])
        enough = np.flatnonzero((right >= PRECISION * counts) & (counts >= FEWEST_CLEAR))
        return float(confidence[order[enough[-1]]]) if enough.size else inf

    def match(self, message: Vectors) -> Match:
        similarity = self._vectors @ message
        scores = similarity @ self._weights
        nearest = np.array([similarity[self._labels == label].max() for label in range(len(self._routes))])
        ranking = np.argsort(-scores)
        likeness: Likeness
        if self._is_reworded(nearest):
            likeness, ranking = "clear", np.argsort(-nearest)
        elif 1 - nearest[ranking[0]] <= self._reach and len(scores) > 1 and _confidence(scores) >= self._threshold:
            likeness = "clear"
        else:
            likeness = "unsure" if 1 - nearest.max() <= RELATED * self._usual else "unlike"
        example = int(np.where(self._labels == ranking[0], similarity, -inf).argmax())
        return Match(likeness, tuple(self._routes[label] for label in ranking), self._examples[example])

    def _is_reworded(self, nearest: np.ndarray) -> bool:
        """This makes a single correction hold, whatever the other examples say."""
        first, second, *_ = *np.sort(1 - nearest), inf
        return bool(first <= REWORDED * self._usual + _ROUNDING and 2 * first + _ROUNDING < second)


def _confidence(scores: np.ndarray) -> np.ndarray:
    """The best score, which is low for a stray, plus its lead, which is low for a message between two routes."""
    ranked = np.sort(scores)
    confidence: np.ndarray = 2 * ranked[..., -1] - ranked[..., -2]
    return confidence
