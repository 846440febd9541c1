"""A run, live in the terminal. What models and tools wrote is shown as text, never as markup or escape codes."""

import json
import queue
import re
from collections.abc import Callable, Sequence
from functools import partial

from rich.console import Console
from rich.text import Text

from runs.live.audience import Follower, Following
from runs.models import Run
from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.ports import Channel
from swarmstudio.engine.spec import ReplyStep
from swarmstudio.text import counted, shorten, storable

PREVIEW = 300
DRY_RUN_NOTE = "This is a dry run: no language model is asked, and no tool reaches outside."
_COLOURS = ("blue", "dark_orange", "green", "magenta", "cyan", "red", "purple", "yellow", "dark_cyan", "hot_pink")
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str, style: str = "") -> Text:
    return Text(_CONTROL.sub("", storable(text)), style)


class Screen(Follower):
    """The worker only queues what there is to show, so a terminal that is slow or paused never holds up the run."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._queue: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._graph: Graph | None = None
        self._nodes: dict[int, str] = {}
        self._heading = 0
        self._streaming: int | None = None  # side-by-side turns cannot all stream: the others show when they reply
        self._streamed: dict[int, str] = {}
        self._mid_line = False
        self._last_reply = ""

    def follow(self, following: Following) -> Follower:
        self._graph = following.graph
        self._nodes |= {turn.number: turn.node for turn in (*following.state.turns, *following.state.guard_turns)}
        return self

    def stored(self, events: Sequence[ev.Event], lines: Sequence[str]) -> None:
        for event in events:
            self._queue.put(partial(self._show, event))

    def streamed(self, turn: int, call: int, channel: Channel, text: str) -> None:
        if channel == "text":
            self._queue.put(partial(self._stream, turn, text))

    def draw(self) -> None:
        while not self._queue.empty():
            self._queue.get()()

    def say(self, text: str, style: str = "") -> None:
        if self._mid_line:
            self._console.print()
        self._mid_line = False
        self._console.print(plain(text, style))

    def conclude(self, run: Run) -> None:
        self.say("")
        if run.output and run.output.strip() != self._last_reply.strip():
            self.say("Output", "bold")
            self.say(run.output + "\n")
        colour = {"completed": "green", "waiting": "yellow"}.get(run.status, "red")
        self.say(
            " ".join(filter(None, (f"{run.status.capitalize()}", run.reason and f"({run.reason})."))), f"bold {colour}"
        )
        if run.message:
            self.say(run.message)
        self.say(" → ".join(run.node_history))
        self.say(f"Run {run.id}. Carry on with --thread {run.thread_id}" if run.finished else f"Run {run.id}.", "dim")

    def _show(self, event: ev.Event) -> None:
        match event:
            case ev.TurnStarted():
                self._nodes[event.turn] = event.node
            case ev.ModelReplied() | ev.ModelFailed():
                self._finish_call(event)
            case ev.Handoff():
                by = ", by examples" if event.by == "examples" else ""
                self._under(event.turn, f"→ {event.to}{by}: {event.message}".removesuffix(": "), "italic")
            case ev.Delegated():
                self._under(event.turn, f"asks {event.to}: {event.task}", "italic")
            case ev.ToolStarted():
                arguments = shorten(json.dumps(event.arguments, ensure_ascii=False), PREVIEW)
                self._under(event.turn, f"{event.tool} {arguments}", "dim")
            case ev.ToolFinished():
                self._under(event.turn, f"  {shorten(event.result, PREVIEW)}", "red" if event.error else "dim")
            case ev.Asked():
                self._head(event.turn)
            case ev.Notice():
                self._under(event.turn, event.message, "yellow")
            case ev.ModelQueued():
                self._under(event.turn, f"Waiting for a free slot on {event.model}.", "dim")
            case _:
                self._show_flow(event)

    def _show_flow(self, event: ev.Event) -> None:
        match event:
            case ev.TurnEnded(error=error) if error:
                self._under(event.turn, error, "red")
            case ev.TurnEnded(text=str(text)) if self._is_reply_step(event.turn):
                self._last_reply = text
                self._under(event.turn, text)
            case ev.Flowed():
                for fan in event.fans:
                    self.say(f"⇉ {fan.to}, for {counted(len(fan.items), 'item')}", "italic")
            case ev.GuardJudged():
                self.say("Passed." if event.passed else "Blocked.", "green" if event.passed else "yellow")

    def _is_reply_step(self, turn: int) -> bool:
        return self._graph is not None and isinstance(self._graph.nodes.get(self._nodes[turn]), ReplyStep)

    def _stream(self, turn: int, text: str) -> None:
        self._streamed[turn] = self._streamed.get(turn, "") + text
        if self._streaming is None or (self._streaming == turn and self._heading != turn):
            self._streaming, text = turn, self._streamed[turn]
            self._head(turn)
        if self._streaming == turn:
            self._console.print(plain(text), end="")
            self._mid_line = True

    def _finish_call(self, event: ev.ModelReplied | ev.ModelFailed) -> None:
        streamed = self._streamed.pop(event.turn, "")
        shown = self._streaming == self._heading == event.turn and streamed.strip() == event.text.strip()
        if self._streaming == event.turn:
            self._streaming = None
        if event.text.strip():
            self._last_reply = event.text
            if not shown:
                self._under(event.turn, event.text)
        if isinstance(event, ev.ModelReplied) and event.cut_off:
            self._under(event.turn, "The reply was cut off by the token limit.", "yellow")
        if isinstance(event, ev.ModelFailed) and event.error and not event.reason:
            following = f"{event.fallback} takes the call." if event.fallback else "Trying again."
            self._under(event.turn, f"{event.error} {following}", "yellow")

    def _under(self, turn: int, text: str, style: str = "") -> None:
        self._head(turn)
        self.say(text, style)

    def _head(self, turn: int) -> None:
        if self._heading != turn and self._graph:
            self._heading, node = turn, self._nodes[turn]
            self.say(
                f"\n{turn}. {node}" if turn > 0 else f"\nGuard: {node}", f"bold {_COLOURS[self._graph.colour(node)]}"
            )
