"""Who follows the runs of a worker as they go: viewers, the terminal, tracing. All is called on the worker's loop."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from runs.models import Run
from swarmstudio.engine.events import Event
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.ports import Channel
from swarmstudio.engine.state.records import State


@dataclass(frozen=True)
class Following:
    """A run that a worker has taken up. Its state moves on as it runs, and may be a step ahead of what is stored."""

    run: Run
    graph: Graph
    state: State


class Follower:
    """Follows one run for as long as the worker has it."""

    def stored(self, events: Sequence[Event], lines: Sequence[str]) -> None:
        """`lines` are the same events as JSON."""

    def streamed(self, turn: int, call: int, channel: Channel, text: str) -> None:
        """`call` is the seq of the model_called event."""

    def close(self) -> None:
        """The run has ended, waits, or has gone to another worker."""


class Audience(Protocol):
    def follow(self, following: Following) -> Follower: ...
