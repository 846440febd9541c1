"""A run and its errors in OpenAI's shapes."""

from django.http import JsonResponse

from designer.models import Team
from runs.api.errors import headers_for
from runs.models import Run
from runs.representation import is_cut_off
from swarmstudio.engine.events import Json
from swarmstudio.errors import Refused

_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


def model(team: Team) -> Json:
    created = int(team.created.timestamp())
    return {
        "id": str(team.id),
        "object": "model",
        "created": created,
        "owned_by": team.owner.username,
        "name": team.name,
    }


def completion(run: Run) -> Json:
    message = {"role": "assistant", "content": run.output, "refusal": None}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": finish_reason(run)}
    return _head(run, "chat.completion") | {"choices": [choice], "usage": _usage(run)}


def finish_reason(run: Run) -> str:
    return "length" if is_cut_off(run) else "stop"


def chunk(run: Run, delta: Json, finish_reason: str | None = None) -> Json:
    choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}
    return _head(run, "chat.completion.chunk") | {"choices": [choice]}


def usage_chunk(run: Run) -> Json:
    return _head(run, "chat.completion.chunk") | {"choices": [], "usage": _usage(run)}


def _head(run: Run, kind: str) -> Json:
    return {
        "id": f"chatcmpl-{run.id}",
        "object": kind,
        "created": int(run.created.timestamp()),
        "model": str(run.team_id),
    }


def _usage(run: Run) -> Json | None:
    if run.input_tokens is None or run.output_tokens is None:
        return None
    total = run.input_tokens + run.output_tokens
    return {"prompt_tokens": run.input_tokens, "completion_tokens": run.output_tokens, "total_tokens": total}


def run_headers(run: Run) -> dict[str, str]:
    return {"X-Run-Id": str(run.id), "X-Request-Id": str(run.id)}


def no_answer(run: Run, url: str) -> Refused | None:
    """Why a run that has settled has no reply to give."""
    if run.status == Run.Status.COMPLETED:
        return None
    if run.status == Run.Status.WAITING:
        asked = " ".join(question["prompt"] for question in run.pending)
        return Refused(f"The run is waiting for a person: {asked} Answer at {url}", 409, "waiting")
    status = 502 if run.reason in ("model_error", "tool_error", "worker_lost") else 422
    return Refused(f"{run.message} See {url}", status, run.reason)


def error(refused: Refused, **extra: str) -> Json:
    kind = _ERROR_TYPES.get(refused.status, "server_error" if refused.status >= 500 else "invalid_request_error")
    code = "invalid_api_key" if refused.status == 401 else refused.code
    return {"error": {"message": refused.message, "type": kind, "param": None, "code": code, **extra}}


def error_response(refused: Refused, **extra: str) -> JsonResponse:
    headers = headers_for(refused)
    # OpenAI's clients retry 409, 429 and 5xx unless they are told not to, and each retry would be a new run.
    headers["X-Should-Retry"] = "true" if "Retry-After" in headers else "false"
    return JsonResponse(error(refused, **extra), status=refused.status, headers=headers)
