"""One shape for every error: `{"error": {"code": …, "message": …}}`."""

import logging

from django.core.exceptions import PermissionDenied, RequestDataTooBig, SuspiciousOperation
from django.http import Http404, HttpRequest, JsonResponse
from ninja import Schema
from ninja.errors import HttpError, ValidationError

from swarmstudio.database.connections import outage_of
from swarmstudio.engine.teamfile import TeamFileError, spell_place
from swarmstudio.errors import Refused

logger = logging.getLogger(__name__)


class ErrorDetail(Schema):
    code: str
    message: str


class Error(Schema):
    error: ErrorDetail


def respond(request: HttpRequest, exception: Exception | type[Exception]) -> JsonResponse:
    refused = as_refusal(exception)
    return JsonResponse(refused.as_json(), status=refused.status, headers=headers_for(refused))


def headers_for(refused: Refused) -> dict[str, str]:
    if refused.status == 401:
        return {"WWW-Authenticate": "Bearer"}
    return {"Retry-After": "1"} if refused.code in ("too_many_requests", "too_many_runs", "unavailable") else {}


def as_refusal(exception: object) -> Refused:
    match exception:
        case Refused():
            return exception
        case Http404():
            return Refused(str(exception) or "There is no such thing.", 404, "not_found")
        case PermissionDenied():
            return Refused(str(exception) or "You may not do this.", 403, "forbidden")
        case TeamFileError():
            return Refused(str(exception), code="invalid_file")
        case ValidationError():
            return _invalid(exception)
        case RequestDataTooBig() | HttpError(__cause__=RequestDataTooBig()):
            return Refused("The request is too large: a team file can be 2 MB, and a task 1 MB.", 413, "too_large")
        case HttpError():
            return Refused(f"The body is not valid JSON: {exception.__cause__}.", exception.status_code)
        case SuspiciousOperation():
            return Refused(str(exception))
        case _ if outage := outage_of(exception):
            return outage.refusal()
    logger.error("An API request failed", exc_info=exception if isinstance(exception, Exception) else None)
    return Refused("The studio failed on this request. Its log has the details.", 500, "server_error")


def _invalid(invalid: ValidationError) -> Refused:
    if any(error["loc"][0] == "path" for error in invalid.errors):
        return Refused("There is no such thing: that is not an id.", 404, "not_found")
    # ninja begins a place with where it was sent and, in a body, with the name of the view's argument.
    places = [error["loc"][2:] if error["loc"][0] == "body" else error["loc"][1:] for error in invalid.errors]
    causes = [f"{spell_place(tuple(p)) or 'body'}: {e['msg']}." for p, e in zip(places, invalid.errors, strict=True)]
    return Refused(" ".join(causes[:10]), code="invalid_request")
