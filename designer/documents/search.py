"""The passages of a collection that best answer a query.

The database's index gives candidates, and they are ranked here with BM25, so that both databases answer alike.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate, islice

from designer.documents import meaning, word_index, words
from designer.documents.models import Collection, Passage, StoredDocument

USUAL_LIMIT = 5
MAX_LIMIT = 50
LONGEST_QUERY = 2000  # characters. The rest is not looked for

_MOST_TERMS = 256
_MOST_IDS = 16_000  # read from the index for the rarest terms. The commoner ones count only in the ranking
_MOST_SHARED = 2000  # ids for terms that are looked up together
_CANDIDATES = 120
_NEAREST = 50
_MEANING_WEIGHT = 0.4  # a passage with all of the query's words gets about 1 for them
_K1, _B = 1.2, 0.75


def find(collection: Collection, query: str, limit: int = USUAL_LIMIT) -> list[Passage]:
    """Best first, each with its `document`. It may wait for the encoder, so call it from a thread."""
    if not (query := query.strip()[:LONGEST_QUERY]):
        return []
    cosines = meaning.nearest(collection, query, _NEAREST)
    weights, ids = _look_up(collection, query)
    candidates = _searchable(collection, ids)
    candidates |= _searchable(collection, [id for id in cosines if id not in candidates])
    scores = _by_words(candidates, weights)
    for id, closeness in _by_meaning(cosines).items():
        if id in scores:
            scores[id] += _MEANING_WEIGHT * closeness
    best = sorted((id for id in scores if scores[id] > 0), key=lambda id: (-scores[id], id))[:limit]
    found = Passage.objects.select_related("document").defer("terms").in_bulk(best)
    return [found[id] for id in best if id in found]


def _look_up(collection: Collection, query: str) -> tuple[dict[str, float], list[int]]:
    """The weight of each of the query's keys; and passage ids, those that hold the most of the rare ones first."""
    terms = dict.fromkeys([words.EVERY_PASSAGE, *words.terms(query)])
    every, *_ = keys = [words.key(term, collection.id.bytes) for term in terms]
    counts = word_index.estimates(keys)
    total = counts.pop(every)
    rarest = sorted(counts, key=counts.__getitem__)[:_MOST_TERMS]
    rare = rarest[: sum(ids <= _MOST_IDS for ids in accumulate(map(counts.__getitem__, rarest)))]
    groups = [[key] for key in rare]
    found = word_index.passages_with(groups, _MOST_IDS)
    counts |= {key: len(ids) for key, ids in zip(rare, found, strict=True)}
    # Words that are each too common to be read may still be rare together.
    held = sorted(filter(counts.__getitem__, rarest), key=counts.__getitem__)
    whole = sum(0 < len(ids) < _MOST_IDS for ids in found)
    if whole < min(len(held), 4):
        together = [held[:length] for length in (1, 2, 3, 5) if whole < length <= len(held)]
        groups, found = groups + together, found + word_index.passages_with(together, _MOST_SHARED)
    weights = {key: math.log((total + 1) / (min(count, total) + 0.5)) for key, count in counts.items()}
    scores: defaultdict[int, float] = defaultdict(float)
    for group, ids in zip(groups, found, strict=True):
        weight = sum(weights[key] for key in group)
        for id in ids:
            scores[id] += weight
    return weights, sorted(sorted(scores), key=scores.__getitem__, reverse=True)


def _searchable(collection: Collection, ids: Sequence[int]) -> dict[int, str]:
    """The terms of the first few, by id. The index also has passages of deleted documents, and of unfinished ones."""
    found: dict[int, str] = {}
    rest = iter(ids)
    while len(found) < _CANDIDATES // 2 and (some := list(islice(rest, _CANDIDATES))):
        # Filtered here, so that the database looks the passages up by id and does not go through the collection's.
        rows = Passage.objects.filter(id__in=some).values_list(
            "id", "terms", "document__collection", "document__status"
        )
        found |= {id: terms for id, terms, *place in rows if place == [collection.id, StoredDocument.Status.READY]}
    return found


def _by_words(candidates: Mapping[int, str], weights: Mapping[str, float]) -> dict[int, float]:
    """BM25, as a share of what a passage with each of the query's terms once would get."""
    usual_length = sum(map(len, candidates.values())) / (len(candidates) or 1)
    scores = {}
    for id, terms in candidates.items():
        damping = _K1 * (1 - _B + _B * len(terms) / usual_length)
        held = Counter(filter(weights.__contains__, terms.split()))
        score = sum(weights[key] * times * (_K1 + 1) / (times + damping) for key, times in held.items())
        scores[id] = score / (sum(weights.values()) or 1)
    return scores


def _by_meaning(cosines: Mapping[int, float]) -> dict[int, float]:
    """From 0 to 1, since each encoder has its own range of cosines."""
    if len(cosines) < 2:
        return dict(cosines)
    least, most = min(cosines.values()), max(cosines.values())
    return {id: (cosine - least) / ((most - least) or 1) for id, cosine in cosines.items()}
