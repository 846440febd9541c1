"""What a branch carries from node to node: the replies on its way, for placeholders to read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from swarmstudio.engine import schemas
from swarmstudio.engine.replies import loose_json


@dataclass(frozen=True)
class NodeReply:
    text: str
    seq: int = 0
    results: list[Any] | None = None  # after a fan: one for each item

    @cached_property
    def json(self) -> Any:
        """The JSON in it, or None. It is read once, however many items ask for a field."""
        return json_in(self.text) if self.results is None else self.results


@dataclass(frozen=True)
class Trail:
    last: NodeReply = NodeReply("")
    replies: Mapping[str, NodeReply] = field(default_factory=dict)  # each node's latest, by path
    fans: tuple[int, ...] = ()  # the scopes of the fans that it went through
    failed: str = ""  # the node that has just failed; `last` is then the reason

    def then(self, node: str, reply: NodeReply) -> "Trail":
        return Trail(reply, {**self.replies, node: reply}, self.fans)

    def with_last(self, text: str, failed: str = "") -> "Trail":
        return Trail(NodeReply(text), self.replies, self.fans, failed)


def merge(trails: Sequence[Trail]) -> Trail:
    """Branches that meet. Their last replies are put together, and of one node's replies the latest is kept."""
    if len(trails) == 1:
        return trails[0]
    replies = sorted((pair for trail in trails for pair in trail.replies.items()), key=lambda pair: pair[1].seq)
    return Trail(
        NodeReply("\n\n".join(trail.last.text for trail in trails if trail.last.text)),
        dict(replies),
        tuple(sorted({fan for trail in trails for fan in trail.fans})),
        " and ".join(trail.failed for trail in trails if trail.failed),
    )


def json_in(text: str) -> Any:
    try:
        return loose_json.read(text).value
    except ValueError:
        return None


def as_value(text: str) -> Any:
    """A result as `state` keeps it: JSON if all of it is JSON, and otherwise text."""
    try:
        return schemas.parse(text)
    except ValueError:
        return text
