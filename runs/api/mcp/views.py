"""`/mcp`: who is calling, before the SDK sees the request."""

from importlib import import_module

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.csrf import csrf_exempt

from runs.access import Guest, TeamActor, payer_id
from runs.api.conventions import errors
from runs.api.conventions.auth import identify_actor
from swarmstudio import bounded
from swarmstudio.database.connections import in_thread
from swarmstudio.errors import Refused
from swarmstudio.web.requests import studio_address


@csrf_exempt
@login_not_required
async def endpoint(request: HttpRequest) -> HttpResponseBase:
    try:
        actor = await in_thread(_admit, request)
        bounded.work_for(payer_id(actor))
        from runs.api.mcp import server

        return await server.respond(request, actor)
    except Exception as error:
        response = errors.respond(request, error)
        if response.status_code == 405:
            response["Allow"] = "POST"
        return response


def _admit(request: HttpRequest) -> User | TeamActor:
    actor = identify_actor(request)
    if isinstance(actor, Guest) or "Authorization" not in request.headers:
        raise Refused("Send a user's or a team's token, as `Authorization: Bearer TOKEN`.", 403, "forbidden")
    if request.headers.get("Origin", studio_address(request)) != studio_address(request):
        raise Refused("A page of another site cannot call this route.", 403, "forbidden")
    if request.method != "POST":
        raise Refused("This route takes POST. It keeps no sessions.", 405, "method_not_allowed")
    import_module("runs.api.mcp.server")  # here, because the SDK is slow to import and the loop must not wait for it
    return actor
