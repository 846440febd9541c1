"""Who is calling: a bearer token, or else the browser's login."""

from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja.security import HttpBearer
from ninja.utils import check_csrf

from runs.api import rate
from swarmstudio import bounded
from swarmstudio.accounts import tokens
from swarmstudio.errors import Refused


def identify(request: HttpRequest) -> User:
    """Sets `request.user`, and counts the request against their limit."""
    request.user = user = _by_token(request) if "Authorization" in request.headers else _by_login(request)
    bounded.work_for(user.pk)
    rate.count(user)
    return user


def _by_token(request: HttpRequest) -> User:
    user = tokens.user_for(tokens.in_header(request.headers["Authorization"]))
    if user is None:
        raise Refused("This token is unknown or revoked. Make one on the Tokens page.", 401, "unauthorized")
    return user


def _by_login(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise Refused("Send a token, as `Authorization: Bearer TOKEN`.", 401, "unauthorized")
    if check_csrf(request):
        raise Refused("With the browser's login, a change needs the X-CSRFToken header.", 403, "forbidden")
    return request.user


class BearerAuth(HttpBearer):
    def __call__(self, request: HttpRequest) -> User:
        return identify(request)

    def authenticate(self, request: HttpRequest, token: str) -> User:
        return identify(request)
