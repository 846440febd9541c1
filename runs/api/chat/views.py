"""The two routes that an OpenAI client calls."""

import asyncio
from collections.abc import AsyncIterator

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.views.decorators.csrf import csrf_exempt

from designer.access import published_version, team_or_404, teams_for
from designer.models import Team
from runs import actions
from runs.api import errors
from runs.api.auth import identify
from runs.api.chat import replies, waiting
from runs.api.chat.request import ChatRequest, conversation, read
from runs.models import Run
from swarmstudio import bounded
from swarmstudio.database.connections import give_back_connection, in_thread
from swarmstudio.engine import schemas
from swarmstudio.engine.events import Json
from swarmstudio.errors import Refused
from swarmstudio.web.requests import studio_address

KEEP_ALIVE_SECONDS = 1

# Checking a team can take long. It has threads of its own, so that runs and viewers keep those of `in_thread`.
_starts = bounded.FairThreads(4, "starts")


@csrf_exempt
@login_not_required
def models(request: HttpRequest, model: str | None = None) -> JsonResponse:
    try:
        user = _caller(request, "GET")
        if model is not None:
            return JsonResponse(replies.model(_team(user, model)))
        teams = teams_for(user).exclude(published=None).select_related("owner").defer("draft", "typed")
        return JsonResponse({"object": "list", "data": [replies.model(team) for team in teams.order_by("created")]})
    except Exception as error:
        return replies.error_response(errors.as_refusal(error))


@csrf_exempt
@login_not_required
def no_route(request: HttpRequest) -> JsonResponse:
    try:
        identify(request)
        raise Refused("The studio serves /v1/models and /v1/chat/completions.", 404, "unknown_url")
    except Refused as refused:
        return replies.error_response(refused)


@csrf_exempt
@login_not_required
async def completions(request: HttpRequest) -> HttpResponseBase:
    try:
        chat, run = await _started(request)
        url = studio_address(request) + run.get_absolute_url()
        response = _streamed(chat, run, url) if chat.stream else await _whole(run, url)
    except Exception as error:
        return replies.error_response(errors.as_refusal(error))
    for name, value in replies.run_headers(run).items():
        response[name] = value
    return response


def _caller(request: HttpRequest, method: str) -> User:
    user = identify(request)
    if request.method != method:
        raise Refused(f"This route takes {method}.", 405, "method_not_allowed")
    return user


def _team(user: User, model: str) -> Team:
    try:
        return team_or_404(user, model)
    except Http404:
        raise Refused(
            "There is no such model. Use a team's id; /v1/models lists them.", 404, "model_not_found"
        ) from None


async def _started(request: HttpRequest) -> tuple[ChatRequest, Run]:
    user = await in_thread(_caller, request, "POST")
    bounded.work_for(user.pk)
    starting = asyncio.create_task(_starts.run(_start, user, request))
    try:
        return await asyncio.shield(starting)
    except asyncio.CancelledError:
        starting.add_done_callback(lambda done: None if done.exception() else waiting.stop(done.result()[1]))
        raise


def _start(user: User, request: HttpRequest) -> tuple[ChatRequest, Run]:
    try:
        chat = read(request.body)
        task, history = conversation(chat.messages)
        version, key = published_version(_team(user, chat.model)), request.headers.get("Idempotency-Key")
        return chat, actions.start_run(
            user,
            version,
            task,
            inputs=chat.inputs,
            history=history,
            guest=chat.guest,
            source="openai",
            idempotency_key=key,
        )
    finally:
        give_back_connection()


async def _whole(run: Run, url: str) -> JsonResponse:
    async with waiting.stopped_on_hang_up(run):
        run = await waiting.settled(run)
    refused = replies.no_answer(run, url)
    return replies.error_response(refused, url=url) if refused else JsonResponse(replies.completion(run))


def _streamed(chat: ChatRequest, run: Run, url: str) -> StreamingHttpResponse:
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(_frames(chat, run, url), content_type="text/event-stream", headers=headers)


async def _frames(chat: ChatRequest, run: Run, url: str) -> AsyncIterator[str]:
    settling = asyncio.create_task(waiting.settled(run))
    try:
        async with waiting.stopped_on_hang_up(run):
            yield _data(replies.chunk(run, {"role": "assistant", "content": ""}))
            while not (await asyncio.wait([settling], timeout=KEEP_ALIVE_SECONDS))[0]:
                yield ": keep-alive\n\n"
    finally:
        settling.cancel()
    failure = settling.exception()
    if refused := errors.as_refusal(failure) if failure else replies.no_answer(run := settling.result(), url):
        yield _data(replies.error(refused, url=url))
        return
    yield _data(replies.chunk(run, {"content": run.output}))
    yield _data(replies.chunk(run, {}, replies.finish_reason(run)))
    if chat.stream_options and chat.stream_options.include_usage:
        yield _data(replies.usage_chunk(run))
    yield "data: [DONE]\n\n"


def _data(payload: Json) -> str:
    return f"data: {schemas.compact(payload)}\n\n"
