"""All that a guest is shown of a run: what they wrote, the replies, the questions, and how far it has come."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal
from uuid import UUID

from runs.chat.budgets import FROM_THE_PAGE
from runs.models import Run
from runs.store.files import for_guests
from swarmstudio.engine import citations
from swarmstudio.engine.events import Json
from swarmstudio.engine.graph import name_of
from swarmstudio.engine.planner.streaming import Said
from swarmstudio.engine.state.records import State
from swarmstudio.web import sources

Progress = Literal["working", "question", "approval", "done", "failed", "stopped"]

_ENDINGS: dict[str, Progress] = {"completed": "done", "failed": "failed", "cancelled": "stopped"}


@dataclass(frozen=True)
class ChatItem:
    kind: Literal["reply", "question", "answer"]
    name: str
    text: str
    sources: tuple[citations.CitedPassage, ...] = ()  # only those that it cites


@dataclass(frozen=True)
class ChatExchange:
    id: str
    number: int
    task: str
    items: list[ChatItem]
    status: Progress
    speaker: str
    thumb: Json | None
    attachments: tuple[str, ...] = ()  # the names of the guest's own
    files: tuple[Json, ...] = ()  # the id and name of each that they may download

    def for_the_page(self, html_of: Callable[[str], str]) -> "ChatExchange":
        """The team's Markdown is drawn here: a library for that would outweigh the rest of the page."""
        items = [
            item
            if item.kind == "answer"
            else replace(item, text=html_of(item.text) + sources.listed(item.sources), sources=())
            for item in self.items
        ]
        return replace(self, items=items)

    def with_files(self) -> "ChatExchange":
        """Makes a query."""
        return replace(self, files=tuple({"id": file.id, "name": file.name} for file in for_guests(UUID(self.id))))

    def appended(self, before: "ChatExchange") -> str | None:
        """The text that its last item has gained, if nothing else has changed."""
        if not (self.items and before.items):
            return None
        *earlier, last = self.items
        had = before.items[-1].text
        is_same = replace(self, items=[*earlier, replace(last, text=had)]) == before
        return last.text[len(had) :] if is_same and last.text.startswith(had) else None


def exchange_of(run: Run, state: State, said: list[Said]) -> ChatExchange:
    """`run` has its `thumb` selected. Only the first call for a continued run makes queries."""
    thumb = getattr(run, "thumb", None)
    speakers = (turn.node for turn in state.open_turns.values() if _is_in_front(state, turn.number))
    is_the_guests = _is_from_the_page(run)
    return ChatExchange(
        id=str(run.id),
        number=run.number,
        task=run.task if is_the_guests else "",
        attachments=tuple(file.name for file in state.start.files if is_the_guests),
        items=_items(state, said),
        status=_progress(state),
        speaker=_spoken_name(next(speakers, "")),
        thumb={"up": thumb.up, "comment": thumb.comment} if thumb else None,
    )


def _is_from_the_page(run: Run) -> bool:
    """The team's own programs can add to a thread, and what they write is not the guest's to read."""
    while run.forked_from:
        run = run.forked_from
    return run.source == FROM_THE_PAGE


def _is_in_front(state: State, turn: int) -> bool:
    is_aside = any(scope.kind in ("delegate", "guard") for scope in state.chain(state.turn(turn).scope))
    return state.turn(turn).kind == "agent" and not is_aside


def _progress(state: State) -> Progress:
    if state.ended:
        return _ENDINGS[state.ended.status]
    kinds = {asked.kind for asked in state.pending.values()}
    return "question" if "question" in kinds else "approval" if kinds else "working"


def _items(state: State, said: list[Said]) -> list[ChatItem]:
    """Each question stands before the first reply that came after it."""
    calls = (task for turn in state.turns for task in turn.all_calls)
    asked = sorted(
        (
            pair
            for task in calls
            if task.asked and task.asked.kind == "question"
            for pair in (*task.blocked_answers, (task.asked, task.answer))
        ),
        key=lambda pair: pair[0].seq,
    )
    replies, items = list(said), []
    for question, answer in asked:
        while replies and replies[0].seq < question.seq:
            items.append(_reply(state, replies.pop(0)))
        items.append(ChatItem("question", _spoken_name(question.node), question.prompt))
        if answer and not answer.by:  # what an editor answers in their place is for the team
            items.append(ChatItem("answer", "", answer.text))
        elif question.id in state.pending:
            break  # the guest's next message answers this one
    return [*items, *(_reply(state, reply) for reply in replies)]


def _reply(state: State, said: Said) -> ChatItem:
    """Its sources come once the team has stopped writing, since the page adds new text at the end of a reply."""
    cited = citations.numbered(said.text, state)
    return ChatItem(
        "reply", _spoken_name(said.node), cited.text, () if _progress(state) == "working" else cited.sources
    )


def _spoken_name(path: str) -> str:
    name = name_of(path).replace("_", " ")
    return name[:1].upper() + name[1:]
