"""Making a history fit: tool results are shortened, then whole old parts go, and last the latest are cut short."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from swarmstudio.engine.ports import Message

T = TypeVar("T")
SHORTEST = 200  # characters; less would tell the model nothing
# Few steps, so that a request's beginning stays the same from call to call.
RESULT_LENGTHS = (64_000, 32_000, 16_000, 8000, 4000, 2000, 1000, 500, SHORTEST)


@dataclass(frozen=True)
class PromptPart(Generic[T]):
    label: str
    content: T
    size: int
    cut: Callable[[int], tuple[T, int]] | None = None  # to about this many characters; gives content and size
    brief: Callable[[int], tuple[T, int]] | None = None  # the same, for each of its tool results


@dataclass(frozen=True)
class Fitted:
    history: list[list[Message]]  # the latest exchanges
    others: list[str]
    steps: list[list[Message]]
    size: int
    left_out: str


def fit(
    fixed: int,
    room: int | None,
    history: list[PromptPart[list[Message]]],
    others: list[PromptPart[str]],
    steps: list[PromptPart[list[Message]]],
) -> Fitted:
    """Keeps the `fixed` tokens (the prompt and the task), the latest turn with its handoff, and the latest step."""
    notes: list[str] = []
    if room is not None and fixed + size(history, others, steps) > room and (history or others[:-1] or steps[:-1]):
        history, others, steps = _with_shorter_results(room - fixed, [history, others, steps], notes)
        if history and size(history[-1:], others[-1:], steps[-1:]) > room - fixed:
            history = [*history[:-1], _cut(history[-1], (room - fixed) // 3, notes)]
    if room is not None and (excess := fixed + size(history, others, steps) - room) > 0:
        dropped = _oldest([*history, *others[:-1], *steps[:-1]], excess, room)
        gone = set(map(id, dropped))
        history, others, steps = _without(history, gone), _without(others, gone), _without(steps, gone)
        notes += [f"Left out {_listed(dropped)}."] if dropped else []
        if fixed + size(history, others, steps) > room:
            share = (room - fixed) // max(1, len(others) + len(steps))
            others, steps = [_cut(p, share, notes) for p in others], [_cut(p, share, notes) for p in steps]
    return Fitted(
        [part.content for part in history],
        [part.content for part in others],
        [part.content for part in steps],
        fixed + size(history, others, steps),
        " ".join(notes),
    )


def size(*groups: Sequence[PromptPart[Any]]) -> int:
    return sum(part.size for group in groups for part in group)


def _with_shorter_results(
    free: int, groups: list[list[PromptPart[Any]]], notes: list[str]
) -> list[list[PromptPart[Any]]]:
    """The oldest give way first. Newer ones keep a share of the room, since the model is more likely to need them."""
    history, others, steps = groups
    tiers = [
        (history[:-1], 0),
        ([*history[-1:], *others[:-1], *steps[:-1]], free // 4),
        ([*others[-1:], *steps[-1:]], free // 2),
    ]
    excess, shorter = size(*groups) - free, dict[int, PromptPart[Any]]()
    for parts, share in tiers:
        left = size(parts)
        for length in RESULT_LENGTHS:
            if excess <= 0 or left <= share:
                break
            for part in parts:
                before = shorter.get(id(part), part).size
                if part.brief and before * 4 > length and (brief := part.brief(length))[1] < before - 1:
                    shorter[id(part)] = replace(part, content=brief[0], size=brief[1])
                    excess, left = excess - (before - brief[1]), left - (before - brief[1])
    if shorter:
        notes.append(f"Shortened the tool results in {_listed(list(shorter.values()))}.")
    return [[shorter.get(id(part), part) for part in group] for group in groups]


def _oldest(parts: list[PromptPart[Any]], excess: int, room: int) -> list[PromptPart[Any]]:
    # Dropping in strides keeps the request's beginning the same for several calls, so that prompt caches still hit.
    stride = max(1, room // 5)
    goal, dropped = -(-excess // stride) * stride, []
    for part in parts:
        if goal <= 0:
            break
        dropped.append(part)
        goal -= part.size
    return dropped


def _without(parts: list[PromptPart[T]], gone: set[int]) -> list[PromptPart[T]]:
    return [part for part in parts if id(part) not in gone]


def _cut(part: PromptPart[T], share: int, notes: list[str]) -> PromptPart[T]:
    length, shorter = 4 * share, part
    while part.cut and shorter.size > share:
        content, tokens = part.cut(max(SHORTEST, length))
        shorter = replace(part, content=content, size=tokens)
        if length <= SHORTEST:
            break
        length = length * 4 // 5
    if shorter.size >= part.size - 1:
        return part
    notes.append(f"Cut {part.label} short.")
    return shorter


def _listed(parts: list[PromptPart[Any]]) -> str:
    labels = [part.label for part in parts]
    return ", ".join(labels) if len(labels) <= 4 else f"{len(labels)} parts, from {labels[0]} to {labels[-1]}"
