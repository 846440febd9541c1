"""`POST /v1/traces`: OTLP over HTTP."""

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from runs.api.conventions import errors
from runs.api.conventions.auth import identify_actor
from runs.traces import actions, limits
from swarmstudio.errors import Refused


@csrf_exempt
@login_not_required
def export(request: HttpRequest) -> HttpResponse:
    from runs.traces import otlp  # with protobuf, which a studio that gets no traces never loads

    content_type = otlp.PROTOBUF if request.content_type == otlp.PROTOBUF else otlp.JSON
    try:
        user = _sender(request)
        encoding = request.headers.get("Content-Encoding", "identity").lower()
        if request.content_type != content_type or encoding not in ("identity", "gzip"):
            raise Refused(f"Send {otlp.PROTOBUF} or {otlp.JSON}, as it is or with Content-Encoding: gzip.", 415)
        if len(body := request.read(limits.REQUEST_BYTES + 1)) > limits.REQUEST_BYTES:
            raise Refused(limits.TOO_LARGE, 413)
        rejected = actions.receive(user, body, content_type, encoding == "gzip")
    except Exception as error:
        refused = errors.as_refusal(error)
        headers = errors.headers_for(refused) | ({"Allow": "POST"} if refused.status == 405 else {})
        body = otlp.refusal(content_type, refused.status, refused.message)
        return HttpResponse(body, content_type, refused.status, headers=headers)
    return HttpResponse(otlp.accepted(content_type, rejected.total(), " ".join(rejected)), content_type)


def _sender(request: HttpRequest) -> User:
    """A team's token and a guest's are given to others, who must not be able to add teams and runs to its owner's."""
    actor = identify_actor(request)
    if not isinstance(actor, User) or "Authorization" not in request.headers:
        raise Refused("Send a user's token, as `Authorization: Bearer TOKEN`.", 403, "forbidden")
    if request.method != "POST":
        raise Refused("This route takes POST.", 405, "method_not_allowed")
    return actor
