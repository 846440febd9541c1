"""What a guest's browser asks for. A guest is known by a header and never by a cookie, so none of it needs CSRF."""

import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import lru_cache, partial, wraps
from typing import cast
from uuid import UUID

from csp.decorators import csp_replace, csp_update
from django.contrib.auth.decorators import login_not_required
from django.db.models import Exists, OuterRef
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.templatetags.static import static
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_POST, require_safe
from pydantic import BaseModel, Field, ValidationError

from runs.access import Guest, run_or_404, threads_for
from runs.actions import cancel_run
from runs.chat import actions, budgets, visitors
from runs.chat.models import TeamChat, Thumb
from runs.chat.transcript import ChatExchange, exchange_of
from runs.guests.messages import kept_in
from runs.live import output
from runs.live.feed import AccessLost
from runs.models import Run, Thread
from runs.store import files, log
from swarmstudio import bounded
from swarmstudio.accounts.lockout import client_address
from swarmstudio.database.connections import DatabaseThreads, in_thread
from swarmstudio.engine.events import Json
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.planner.streaming import output_so_far
from swarmstudio.engine.state.fold import fold
from swarmstudio.errors import Refused
from swarmstudio.text import storable_value
from swarmstudio.web import admission, event_stream, markup
from swarmstudio.web.requests import is_from_sites, parsed

EXCHANGES_SHOWN = 50
# The page then connects again, which checks its token again.
LONGEST_STREAM_SECONDS = 60
# A reply that is being written is drawn again this often, and less often as it grows. In between it gains plain text.
REDRAW_SECONDS = 0.3
REDRAW_SECONDS_A_CHARACTER = 0.0002

_readers = DatabaseThreads(4, "chats")


class ChatMessage(BaseModel):
    text: str
    key: str = Field("", max_length=100)
    new_thread: bool = False


class AboutRun(BaseModel):
    run: UUID


class ThumbGiven(AboutRun):
    up: bool | None
    comment: str = ""


@login_not_required
@require_safe
@xframe_options_exempt
def page(request: HttpRequest, key: str) -> HttpResponse:
    try:
        chat = visitors.chat_or_404(key)
    except Http404:
        return render(None, "chat/page.html", {"title": "This chat is not available"}, status=404)
    title = chat.team.published.spec.name if chat.team.published else ""
    context = {
        "title": title or "Chat",
        "is_open": True,
        "attachments": chat.attachments,
        "comment_length": Thumb.COMMENT_LENGTH,
    }
    in_frames = csp_replace({"frame-ancestors": chat.origins or ["'none'"]})
    return cast(HttpResponse, in_frames(lambda _: render(None, "chat/page.html", context))(request))


def _for_guests(view: Callable[[HttpRequest, TeamChat], HttpResponse]) -> Callable[..., HttpResponse]:
    @csrf_exempt
    @login_not_required
    @never_cache
    @wraps(view)
    def at_chat(request: HttpRequest, key: str) -> HttpResponse:
        try:
            return view(request, visitors.chat_or_404(key))
        except (Refused, Http404) as error:
            return _refusal(error)

    return at_chat


def _refusal(error: Refused | Http404) -> JsonResponse:
    refused = error if isinstance(error, Refused) else Refused(str(error), 404, "not_found")
    # The page tries again after a fault of the server, and the guest must instead be told that the team cannot run.
    status = 409 if refused.code == "not_available" and refused.status >= 500 else refused.status
    return JsonResponse(refused.as_json(), status=status)


@_for_guests
@require_safe
def bubble(request: HttpRequest, chat: TeamChat) -> HttpResponse:
    """Another site gets no button. What keeps the chat itself out of its frames is the page's frame-ancestors."""
    if not is_from_sites(request, "Referer", chat.origins):
        raise Refused("This site is not among the chat's allowed sites.", 403, "forbidden")
    return redirect(static("js/bubble.js"))


@_for_guests
@require_POST
def new_guest(request: HttpRequest, chat: TeamChat) -> HttpResponse:
    return JsonResponse({"token": visitors.anonymous_token(chat)})


@_for_guests
@require_POST
def send(request: HttpRequest, chat: TeamChat) -> HttpResponse:
    guest, (message, attached) = visitors.guest_at(chat, request), _message_in(request)
    thread, address = None if message.new_thread else _latest_thread(guest), client_address(request) or ""
    sent = budgets.send(
        guest,
        message.text,
        source=budgets.FROM_THE_PAGE,
        address=address,
        thread=thread,
        key=message.key or None,
        files=attached,
    )
    return JsonResponse({"how": sent.how, "run": sent.run.id})


def _message_in(request: HttpRequest) -> tuple[ChatMessage, list[files.NewFile]]:
    """JSON, or a form if it has files."""
    if request.content_type != "multipart/form-data":
        return parsed(ChatMessage, request), []
    try:
        message = ChatMessage.model_validate(storable_value(request.POST.dict()))
    except ValidationError:
        raise Refused("The form needs text, and may have key, new_thread and files.", code="invalid_request") from None
    attached = [files.NewFile.uploaded(upload) for upload in request.FILES.getlist("files")]
    if attached and not message.text.strip():
        message.text = files.ONLY_FILES
    return message, attached


@csp_update({"sandbox": True})
@_for_guests
@require_safe
def download(request: HttpRequest, chat: TeamChat) -> HttpResponse:
    return files.download(visitors.guest_at(chat, request), request.GET.get("id", ""))


@_for_guests
@require_POST
def thumb(request: HttpRequest, chat: TeamChat) -> HttpResponse:
    guest, given = visitors.guest_at(chat, request), parsed(ThumbGiven, request)
    actions.give_thumb(guest, given.run, given.up, given.comment)
    return JsonResponse({})


@_for_guests
@require_POST
def stop(request: HttpRequest, chat: TeamChat) -> HttpResponse:
    guest = visitors.guest_at(chat, request)
    cancel_run(run_or_404(guest, parsed(AboutRun, request).run), guest)
    return JsonResponse({})


def _latest_thread(guest: Guest) -> Thread | None:
    from_the_page = Exists(Run.objects.filter(thread=OuterRef("id"), source=budgets.FROM_THE_PAGE))
    return threads_for(guest).filter(from_the_page).order_by("-created").first()


@dataclass(frozen=True)
class _Stored:
    """A conversation as it stood when the page connected."""

    snapshot: Json
    unfinished: tuple[Run, Graph] | None


@login_not_required
@require_GET
async def conversation(request: HttpRequest, key: str) -> HttpResponseBase:
    """The guest's latest thread, and then each change until its run has ended.

    A page that has `thread` up to the exchange numbered `after` is sent only what follows.
    """
    try:
        chat = await in_thread(visitors.chat_or_404, key)
        bounded.work_for(chat.team.owner_id)
        stored = await _readers.run(_read, chat, request)
    except (Refused, Http404) as error:
        return _refusal(error)
    admission.make_way()
    return event_stream.response(_updates(chat, stored, visitors.watcher_at(chat, request)))


def _read(chat: TeamChat, request: HttpRequest) -> _Stored:
    thread = _latest_thread(visitors.guest_at(chat, request))
    if thread is None:
        return _Stored({"thread": None, "exchanges": [], "kept": []}, None)
    after = request.GET.get("after", "") if request.GET.get("thread") == str(thread.id) else ""
    # Read first, so that a message that becomes a run meanwhile is shown twice for a moment, and never missed.
    kept = [message.text for message in kept_in(thread)]
    runs = thread.runs.as_chat().filter(number__gt=int(after) if after.isdecimal() and len(after) < 10 else 0)
    latest = list(runs.select_related("thumb").prefetch_related("version").reverse()[:EXCHANGES_SHOWN])[::-1]
    graphs = {run.version_id: Graph(run.version.spec) for run in {run.version_id: run for run in latest}.values()}
    exchanges = [_stored_exchange(run, graphs[run.version_id]) for run in latest]
    unfinished = next(((run, graphs[run.version_id]) for run in latest if not run.finished), None)
    return _Stored({"thread": thread.id, "exchanges": list(filter(None, exchanges)), "kept": kept}, unfinished)


def _stored_exchange(run: Run, graph: Graph) -> ChatExchange | None:
    if not (events := log.read(run.id, history=False)):
        return None
    state = fold(events)
    exchange = exchange_of(run, state, output_so_far(graph, state, {}))
    return (exchange.with_files() if run.has_files or not run.finished else exchange).for_the_page(markup.render)


async def _updates(chat: TeamChat, stored: _Stored, watcher: visitors.AtChat) -> AsyncIterator[str]:
    yield event_stream.data(stored.snapshot)
    if stored.unfinished is None:
        return
    bounded.work_for(chat.team.owner_id)
    (run, graph), until = stored.unfinished, time.monotonic() + LONGEST_STREAM_SECONDS
    screen = _Screen()
    with suppress(AccessLost):
        async with aclosing(output.follow(run.id, graph, watcher, partial(exchange_of, run))) as views:
            async for exchange in views:
                yield await screen.update(
                    await in_thread(exchange.with_files) if exchange.status == "done" else exchange
                )
                # Not in the middle of a reply, which the page would draw again from its start.
                if time.monotonic() > until and exchange.status != "working":
                    return


class _Screen:
    """What a page has of the exchange that is going on."""

    def __init__(self) -> None:
        self._shown: ChatExchange | None = None
        self._html_of = lru_cache(maxsize=100)(markup.render)
        self._drawn_at = 0.0
        self._has_plain_text = False

    async def update(self, exchange: ChatExchange) -> str:
        shown, self._shown = self._shown, exchange
        if exchange == shown and not self._has_plain_text:
            return event_stream.KEEP_ALIVE
        appended = exchange.appended(shown) if shown else None
        if appended is None:
            return await self._drawn("exchange", exchange.for_the_page, self._html_of)
        text = exchange.items[-1].text
        if time.monotonic() - self._drawn_at > REDRAW_SECONDS + REDRAW_SECONDS_A_CHARACTER * len(text):
            return await self._drawn("last", markup.render, text)
        self._has_plain_text = True
        return event_stream.data({"append": appended})

    async def _drawn(self, name: str, draw: Callable[..., object], argument: object) -> str:
        drawn = await _readers.run(draw, argument)
        self._drawn_at, self._has_plain_text = time.monotonic(), False
        return event_stream.data({name: drawn})
