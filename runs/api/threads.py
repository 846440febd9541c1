"""Routes for threads, and for what agents remember."""

from datetime import datetime
from typing import Any
from uuid import UUID

from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from designer.access import id_of
from runs import actions
from runs.access import thread_or_404, threads_for
from runs.api.conventions.auth import OR_TEAM_TOKEN, ActorRequest
from runs.api.conventions.shapes import Listing, Number, Paging, Text, page
from runs.api.run_shapes import page_of_runs
from runs.models import GuestSpace, Memory, Thread
from runs.representation import RunOut
from swarmstudio.accounts.access import UserRequest

router = Router(tags=["Threads and memory"])


class ThreadOut(BaseModel):
    id: UUID
    team: UUID
    created: datetime
    guest: str | None


class MemoryOut(BaseModel):
    id: int
    team: UUID
    thread: UUID | None = Field(description="Null: it is remembered in all of your threads with this team.")
    guest: str | None = Field(description="The `user` of the chat completions that it is about. Null: you.")
    key: str
    value: str


class TeamPaging(Paging):
    team: Text | None = Field(None, description="Its id or slug.")

    @property
    def conditions(self) -> dict[str, UUID]:
        return {"team": id_of(self.team)} if self.team else {}


def _thread_out(thread: Thread) -> ThreadOut:
    return ThreadOut(id=thread.id, team=thread.team_id, created=thread.created, guest=thread.guest or None)


def _memory_out(memory: Memory) -> MemoryOut:
    return MemoryOut(
        id=memory.id,
        team=memory.team_id,
        thread=memory.thread_id,
        guest=memory.guest or None,
        key=memory.key,
        value=memory.value,
    )


@router.get("/threads", response=Listing[ThreadOut], auth=OR_TEAM_TOKEN)
def list_threads(request: ActorRequest, filters: Query[TeamPaging]) -> dict[str, Any]:
    """Your own and those of the teams that you edit, newest first."""
    threads = threads_for(request.auth).filter(**filters.conditions)
    return page(threads.order_by("-created", "id"), filters, _thread_out)


@router.get("/threads/{thread_id}", response=ThreadOut, auth=OR_TEAM_TOKEN)
def get_thread(request: ActorRequest, thread_id: UUID) -> ThreadOut:
    return _thread_out(thread_or_404(request.auth, thread_id, act=False))


@router.get("/threads/{thread_id}/runs", response=Listing[RunOut], auth=OR_TEAM_TOKEN)
def list_thread_runs(request: ActorRequest, thread_id: UUID, paging: Query[Paging]) -> dict[str, Any]:
    """Oldest first, so that they read as one chat."""
    return page_of_runs(thread_or_404(request.auth, thread_id, act=False).runs.order_by("number"), paging)


@router.get("/memory", response=Listing[MemoryOut])
def list_memory(request: UserRequest, filters: Query[TeamPaging]) -> dict[str, Any]:
    own = Memory.objects.filter(owner=request.user, guest_space=GuestSpace.OWNER)
    return page(own.filter(**filters.conditions).order_by("id"), filters, _memory_out)


@router.delete("/memory/{memory_id}", response={204: None})
def forget(request: UserRequest, memory_id: Number) -> Status[None]:
    actions.forget(request.user, Memory.objects.filter(id=memory_id))
    return Status(204, None)
