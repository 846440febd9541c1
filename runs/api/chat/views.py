"""The routes that an OpenAI client calls."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from uuid import UUID

from csp.decorators import csp_update
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponseBase, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from designer.access import team_or_404, teams_for
from designer.models import Team
from runs.access import Actor, Guest, payer_id
from runs.api.chat import cors, replies, waiting
from runs.api.chat.completion import Completion, begin
from runs.api.chat.request import read
from runs.api.conventions import errors
from runs.api.conventions.auth import identify_actor
from runs.live import output
from runs.live.feed import AccessLost
from runs.models import AT_WORK, Run
from runs.store import files
from swarmstudio import bounded
from swarmstudio.database.connections import DatabaseThreads, in_thread, retry_during_outage
from swarmstudio.engine.events import Json
from swarmstudio.engine.planner.streaming import Said, joined
from swarmstudio.engine.state.records import State
from swarmstudio.errors import Refused
from swarmstudio.web import admission, event_stream
from swarmstudio.web.requests import is_from_sites

# Checking a team can take long.
_starts = DatabaseThreads(4, "starts")


class _Call:
    """One request, and whether the page that sent it may read the answer."""

    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        self._is_readable = False

    def caller(self, method: str | None) -> Actor | None:
        """None for a browser's preflight."""
        self._is_readable = cors.is_allowed(self.request, None)
        if cors.is_preflight(self.request):
            if not self._is_readable:
                raise Refused("This site is not among any chat's allowed sites.", 403, "forbidden")
            return None
        actor = identify_actor(self.request)
        if method and self.request.method != method:
            raise Refused(f"This route takes {method}.", 405, "method_not_allowed")
        return actor

    def team(self, actor: Actor, model: str) -> Team:
        try:
            team = team_or_404(actor, model) if isinstance(actor, User) else actor.team
        except Http404:
            team = None
        if team is None or not (isinstance(actor, User) or model in (str(team.id), team.slug_or_id)):
            raise Refused(
                "There is no such model. Use a team's slug or id; /v1/models lists them.", 404, "model_not_found"
            )
        self._is_readable = self._is_readable and cors.is_allowed(self.request, team)
        if isinstance(actor, Guest) and not self._is_readable and not is_from_sites(self.request, "Origin", []):
            raise Refused("This site is not among the chat's allowed sites.", 403, "forbidden")
        return team

    def answer(self, response: HttpResponseBase) -> HttpResponseBase:
        cors.add_headers(self.request, response, self._is_readable)
        return response

    def refuse(self, error: Exception) -> HttpResponseBase:
        return self.answer(replies.error_response(errors.as_refusal(error)))


@csrf_exempt
@login_not_required
def models(request: HttpRequest, model: str | None = None) -> HttpResponseBase:
    call = _Call(request)
    try:
        actor = call.caller("GET")
        if actor is None:
            return call.answer(cors.preflight(request))
        if isinstance(actor, Guest):
            raise Refused("A guest token works only in its team's chat and on /v1/chat/completions.", 403, "forbidden")
        if model is not None:
            return call.answer(JsonResponse(replies.model(call.team(actor, model))))
        teams = teams_for(actor) if isinstance(actor, User) else Team.objects.filter(id=actor.team.id)
        teams = teams.exclude(published=None).select_related("owner").defer("draft", "typed").order_by("created")
        return call.answer(JsonResponse({"object": "list", "data": [replies.model(team) for team in teams]}))
    except Exception as error:
        return call.refuse(error)


@csrf_exempt
@login_not_required
@csp_update({"sandbox": True})  # type: ignore[arg-type]  # its types allow a view no arguments
def file_content(request: HttpRequest, file_id: UUID) -> HttpResponseBase:
    call = _Call(request)
    try:
        actor = call.caller("GET")
        if actor is None:
            return call.answer(cors.preflight(request))
        if not isinstance(actor, User):
            call.team(actor, str(actor.team.id))  # only the team's own sites may read it
        return call.answer(files.download(actor, file_id))
    except Exception as error:
        return call.refuse(error)


@csrf_exempt
@login_not_required
def no_route(request: HttpRequest) -> HttpResponseBase:
    call = _Call(request)
    try:
        if call.caller(None) is None:
            return call.answer(cors.preflight(request))
        raise Refused("The studio serves /v1/models and /v1/chat/completions.", 404, "unknown_url")
    except Exception as error:
        return call.refuse(error)


@csrf_exempt
@login_not_required
async def completions(request: HttpRequest) -> HttpResponseBase:
    call = _Call(request)
    try:
        actor = await in_thread(call.caller, "POST")
        if actor is None:
            return call.answer(cors.preflight(request))
        completion = await _begun(call, actor)
        response = event_stream.response(_events(completion)) if completion.chat.stream else await _whole(completion)
    except Exception as error:
        return call.refuse(error)
    for name, value in replies.run_headers(completion.sent.run).items():
        response[name] = value
    return call.answer(response)


async def _begun(call: _Call, actor: Actor) -> Completion:
    bounded.work_for(payer_id(actor))
    starting = asyncio.create_task(_starts.run(_begin, call, actor))
    try:
        return await asyncio.shield(starting)
    except asyncio.CancelledError:
        starting.add_done_callback(lambda done: None if done.exception() else waiting.stop(done.result()))
        raise


def _begin(call: _Call, actor: Actor) -> Completion:
    chat = read(call.request.body)
    return begin(call.request, actor, call.team(actor, chat.model), chat)


async def _whole(completion: Completion) -> JsonResponse:
    async with waiting.stopped_on_hang_up(completion):
        run = await waiting.settled(completion.sent.run)
    try:
        text = await retry_during_outage(completion.finish, run)
    except Refused as refused:
        return replies.error_response(refused, completion.url)
    return JsonResponse(_shapes(completion, run).completion(text) | await _files_of(run))


async def _events(completion: Completion) -> AsyncIterator[str]:
    """The pieces add up to the reply, or the last event is an error."""
    run, sent = completion.sent.run, ""
    shapes = _shapes(completion, run)
    admission.make_way()
    try:
        async with waiting.stopped_on_hang_up(completion):
            yield event_stream.data(shapes.chunk({"role": "assistant", "content": ""}))
            async with aclosing(output.follow(run.id, completion.graph, waiting.WHILE_IT_EXISTS, _progress)) as views:
                async for so_far, is_at_work in views:
                    if not is_at_work and await waiting.has_settled(run):
                        break
                    text = "" if completion.chat.json_schema is not None else completion.text(so_far)
                    if text.startswith(sent) and text != sent:
                        yield event_stream.data(shapes.chunk({"content": text[len(sent) :]}))
                        sent = text
                    else:
                        yield event_stream.KEEP_ALIVE
            run = await waiting.settled(run)
        text = await retry_during_outage(completion.finish, run, sent)
        made = await _files_of(run)
    except Exception as error:
        refused = errors.as_refusal(Http404("The run was deleted.") if isinstance(error, AccessLost) else error)
        yield event_stream.data(replies.error(refused, completion.url))
        return
    shapes = _shapes(completion, run)
    if text != sent:
        yield event_stream.data(shapes.chunk({"content": text[len(sent) :]}))
    yield event_stream.data(shapes.chunk({}, shapes.finish_reason) | made)
    if completion.chat.stream_options and completion.chat.stream_options.include_usage:
        yield event_stream.data(shapes.usage_chunk())
    yield "data: [DONE]\n\n"


async def _files_of(run: Run) -> Json:
    made = await retry_during_outage(files.for_guests, run.id) if run.has_files else []
    return {"files": [{"id": file.id, "name": file.name, "size": file.size} for file in made]} if made else {}


def _progress(state: State, said: list[Said]) -> tuple[str, bool]:
    return joined(said), state.status in AT_WORK


def _shapes(completion: Completion, run: Run) -> replies.Shapes:
    return replies.Shapes(run, completion.chat.model, with_usage=not isinstance(completion.actor, Guest))
