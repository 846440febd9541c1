"""What follows from a fault: try again, shorten, or give up, in the provider's own words and with what to do."""

import re
from typing import Literal

from swarmstudio.engine.ports import ModelError
from swarmstudio.providers.adaptations import SLIPPED
from swarmstudio.providers.server import Broken, ServerFault, Unreachable
from swarmstudio.providers.setup import Endpoint
from swarmstudio.redaction import without_key
from swarmstudio.text import shorten, storable

Kind = Literal["retry", "overflow", "fatal"]

_LONGEST_QUOTE = 600
_OVERFLOW = re.compile(
    r"context[ _-]?(length|window|size|limit)|(prompt|input) is too long|maximum (prompt|model) length"
    r"|input (token count|length)|exceeded model token limit|reduce the length|prompt exceeds max|too many tokens"
    r"|request too large|`inputs` tokens"
)
_NO_CREDIT = re.compile(
    r"insufficient[ _](quota|balance|credits?|funds)|credit balance|billing.{0,20}limit|arrearage"
    r"|exceeded_current_quota|余额不足|exceeded your current quota|api usage limits"
)
# Gemini words its limit for a minute like spent credit, and says when to come back. It says that even where the
# limit is 0, for a model that the key's plan does not include.
_NOT_IN_PLAN = re.compile(r"\blimit: 0\b")
_COME_BACK = re.compile(r"(?:retry|try again) in (\d+(?:\.\d+)?) ?(ms|s)")
_BAD_KEY = re.compile(
    r"(invalid|incorrect|valid|missing)[ _]api[ _-]?key|api[ _-]?key (is )?(not valid|invalid|expired)"
)
_NO_MODEL = re.compile(
    r"model.{0,120}(not[ _]found|not exist)|(unknown|invalid|no such|not a valid) model|not_found_error model:"
    r"|supported api model names|deploymentnotfound"
)
_NO_MEMORY = re.compile(r"more system memory|out of memory|unable to allocate")
_FILTERED = re.compile(r"content[ _](filter|policy|management)|data_inspection_failed")
_FILTER_ADVICE = "The provider's filter stopped it; reword the task or the prompt."
_REQUEST_ADVICE = "Check the agent's model, settings and tools against what the provider allows."


def judge(fault: ServerFault, endpoint: Endpoint) -> ModelError:
    kind, advice = _verdict(fault)
    wait = fault.retry_after
    if wait is None and (hint := _COME_BACK.search(fault.words.lower())):
        wait = float(hint[1]) / (1000 if hint[2] == "ms" else 1)
    reason: Literal["context_overflow", "model_error"] = "context_overflow" if kind == "overflow" else "model_error"
    request_refused = advice in (_FILTER_ADVICE, _REQUEST_ADVICE)
    return ModelError(explain(fault, endpoint), kind, retry_after=wait, reason=reason, request_refused=request_refused)


def explain(fault: ServerFault, endpoint: Endpoint) -> str:
    return f"{quote(fault, endpoint)} {_verdict(fault)[1]}".strip()


def quote(fault: ServerFault, endpoint: Endpoint) -> str:
    """What happened, as a sentence. Servers echo a key that they dislike, whole or in part."""
    words = fault.words
    for secret in endpoint.secrets:
        words = without_key(secret, words)
    words = shorten(" ".join(storable(words).split()), _LONGEST_QUOTE).rstrip(".") or "no reason given"
    match fault:
        case Unreachable():
            return f"Could not reach {endpoint.connection} at {endpoint.url}: {words}."
        case Broken():
            return f"The reply from {endpoint.connection} broke off: {words}."
    return f"{endpoint.connection} answered{f' {fault.status}' if fault.status else ''}: {words}."


def _verdict(fault: ServerFault) -> tuple[Kind, str]:
    status, said = fault.status, f"{fault.code} {fault.words}".lower()
    if isinstance(fault, Unreachable):
        return "retry", "Check that the server is running, and its address on the Models page."
    if status == 401 or _BAD_KEY.search(said):
        return "fatal", "An admin can enter the right key on the Models page."
    if status == 402 or (_NO_CREDIT.search(said) and (_NOT_IN_PLAN.search(said) or not _COME_BACK.search(said))):
        return "fatal", "Add credit or raise the quota with the provider, or choose another model."
    if status == 413 or (_OVERFLOW.search(said) and (status != 429 or "request too large" in said)):
        return "overflow", ""
    if _NO_MODEL.search(said):
        return "fatal", "Choose a model that the Models page lists; on Ollama, an admin can pull it there."
    if _NO_MEMORY.search(said):
        return "fatal", "Choose a smaller model, or lower num_ctx."
    if _FILTERED.search(said):
        return "fatal", _FILTER_ADVICE
    if status is None or status in (408, 409, 425, 429) or (status >= 500 and status != 501) or SLIPPED.search(said):
        return "retry", "If it goes on, lower the connection's calls at once." if status == 429 else ""
    return "fatal", _advice(status)


def _advice(status: int) -> str:
    if status == 403:
        return "Check that this key may use this model."
    if status < 400 or status in (404, 405, 501):
        return "Check the model's name, and the address on the Models page: an OpenAI-compatible one often ends in /v1."
    return _REQUEST_ADVICE
