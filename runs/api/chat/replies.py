"""A run and its errors in OpenAI's shapes."""

from dataclasses import dataclass

from django.http import JsonResponse

from designer.models import Team
from runs.api.conventions.errors import headers_for
from runs.models import Run
from runs.representation import is_cut_off
from swarmstudio.engine.events import Json
from swarmstudio.errors import Refused

_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


def model(team: Team) -> Json:
    created = int(team.created.timestamp())
    return {
        "id": team.slug_or_id,
        "object": "model",
        "created": created,
        "owned_by": team.owner.username,
        "name": team.name,
    }


@dataclass(frozen=True)
class Shapes:
    run: Run
    model: str  # as the request named it
    with_usage: bool

    def completion(self, text: str) -> Json:
        message = {"role": "assistant", "content": text, "refusal": None}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": self.finish_reason}
        return self._head("chat.completion") | {"choices": [choice], "usage": self._usage()}

    @property
    def finish_reason(self) -> str:
        return "length" if is_cut_off(self.run) else "stop"

    def chunk(self, delta: Json, finish_reason: str | None = None) -> Json:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}
        return self._head("chat.completion.chunk") | {"choices": [choice]}

    def usage_chunk(self) -> Json:
        return self._head("chat.completion.chunk") | {"choices": [], "usage": self._usage()}

    def _head(self, kind: str) -> Json:
        created = int(self.run.created.timestamp())
        return {"id": f"chatcmpl-{self.run.id}", "object": kind, "created": created, "model": self.model}

    def _usage(self) -> Json | None:
        read, written = self.run.input_tokens, self.run.output_tokens
        if read is None or written is None or not self.with_usage:
            return None
        return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


def run_headers(run: Run) -> dict[str, str]:
    return {"X-Run-Id": str(run.id), "X-Request-Id": str(run.id)}


def require_answer(run: Run, url: str) -> None:
    """For a run that has settled. A guest, who has no `url`, is not told the cause."""
    if run.status == Run.Status.COMPLETED:
        return
    if run.status == Run.Status.WAITING:
        asked = " ".join(question["prompt"] for question in run.pending)
        raise Refused(
            "The run is waiting for a person" + (f": {asked} Answer at {url}" if url else "."), 409, "waiting"
        )
    if not url:
        raise Refused("Something went wrong, and this was not finished. Please try again.", 502, "failed")
    status = 502 if run.reason in ("model_error", "tool_error", "worker_lost") else 422
    raise Refused(f"{run.message} See {url}", status, run.reason)


def error(refused: Refused, url: str = "") -> Json:
    kind = _ERROR_TYPES.get(refused.status, "server_error" if refused.status >= 500 else "invalid_request_error")
    code = "invalid_api_key" if refused.status == 401 else refused.code
    return {
        "error": {"message": refused.message, "type": kind, "param": None, "code": code} | ({"url": url} if url else {})
    }


def error_response(refused: Refused, url: str = "") -> JsonResponse:
    headers = headers_for(refused)
    # OpenAI's clients retry 409, 429 and 5xx unless they are told not to, and each retry would be a new run.
    headers["X-Should-Retry"] = "true" if "Retry-After" in headers else "false"
    return JsonResponse(error(refused, url), status=refused.status, headers=headers)
