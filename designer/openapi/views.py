"""What the designer's OpenAPI dialog asks for. The dialog itself puts the chosen tools into the draft."""

import asyncio
from base64 import b64encode
from dataclasses import asdict
from uuid import UUID

from django.contrib.auth.models import User
from django.http import HttpResponse, JsonResponse
from django.views.decorators.debug import sensitive_variables
from django.views.decorators.http import require_POST
from pydantic import BaseModel

from designer.access import team_or_404
from designer.openapi import operations
from designer.openapi.document import UnreadableApi
from designer.toolshed import actions
from designer.toolshed.forms import SecretForm
from designer.toolshed.supply import allowed_hosts
from swarmstudio import bounded
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine.ports import ToolError
from swarmstudio.errors import Refused
from swarmstudio.tools.supplies import Supplies
from swarmstudio.tools.web.addresses import web_url
from swarmstudio.web.requests import parsed

MAX_DOWNLOAD_BYTES = 20_000_000
DOWNLOAD_SECONDS = 30
BUDGET = bounded.Budget(seconds=20, megabytes=1000)

_readers = bounded.ProcessPool(2)


class ApiSource(BaseModel):
    url: str = ""
    text: str = ""


class TypedKey(BaseModel):
    secret: str
    address: str
    value: str
    is_login: bool = False


@require_POST
def read(request: UserRequest, id: UUID) -> HttpResponse:
    team_or_404(request.user, id, edit=True)
    source = parsed(ApiSource, request)
    text, url = _download(source.url.strip()) if source.url else (source.text, "")
    try:
        api = _readers.run(BUDGET, operations.read, text, url, _secret_hosts(request.user))
    except UnreadableApi as error:
        raise Refused(str(error)) from None
    except bounded.OverBudget as over:
        raise Refused(f"Reading the document {over}.") from None
    return JsonResponse(asdict(api))


@require_POST
@sensitive_variables()
def save_key(request: UserRequest, id: UUID) -> HttpResponse:
    team_or_404(request.user, id, edit=True)
    key = parsed(TypedKey, request)
    if key.is_login and ":" not in key.value:
        raise Refused("Write the login as user:password.")
    value = b64encode(key.value.encode()).decode() if key.is_login else key.value
    form = SecretForm({"name": key.secret, "host": key.address, "value": value})
    if not form.is_valid():
        field, errors = next(iter(form.errors.items()))
        raise Refused(f"The key was not saved. Its {field}: {errors[0]}")
    host = form.cleaned_data["host"]
    if (stored_for := _secret_hosts(request.user).get(key.secret, host)) != host:
        raise Refused(f"Your secret {key.secret} is for {stored_for}. Change or delete it under Secrets.")
    actions.save_secret(request.user, **form.cleaned_data)
    return JsonResponse({})


def _secret_hosts(user: User) -> dict[str, str]:
    return dict(user.secrets.values_list("name", "host"))


def _download(url: str) -> tuple[str, str]:
    """Its text and its final URL, under the same address rules as a tool."""
    from swarmstudio.tools.web.fetch import WebRequest, fetch  # aiohttp loads slowly

    supplies = Supplies(allowed_hosts=allowed_hosts())
    try:
        request = WebRequest("GET", web_url(url), {"Accept": "application/json, application/yaml, */*;q=0.5"})
        response = asyncio.run(asyncio.wait_for(fetch(request, supplies, MAX_DOWNLOAD_BYTES), DOWNLOAD_SECONDS))
    except TimeoutError:
        raise Refused(f"The document did not arrive within {DOWNLOAD_SECONDS} seconds.") from None
    except ToolError as error:
        raise Refused(str(error)) from None
    if response.status >= 400:
        raise Refused(f"The server answered {response.status_line}. If it needs a login, download the file instead.")
    return response.text, str(response.url)
