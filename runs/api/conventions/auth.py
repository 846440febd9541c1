"""Who is calling: a bearer token of a user, a team or a guest, or else the browser's login."""

from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja.security import HttpBearer
from ninja.utils import check_csrf

from runs.access import Actor, Guest, TeamActor, payer_id
from runs.api.conventions import rate
from runs.guests.tokens import actor_for
from swarmstudio import bounded
from swarmstudio.accounts import tokens
from swarmstudio.errors import Refused


class ActorRequest(HttpRequest):
    """The type of a request to a route with `auth=OR_TEAM_TOKEN`."""

    auth: User | TeamActor


def identify(request: HttpRequest) -> User:
    """As `identify_actor`, for a route that only users may call."""
    actor = _user_or_team(request)
    if isinstance(actor, TeamActor):
        message = "A team token only starts, reads, answers and cancels its team's runs, and makes guest tokens."
        raise Refused(message, 403, "forbidden")
    return actor


def identify_actor(request: HttpRequest) -> Actor:
    """Counts the request against the caller's own limit. For a user, it sets `request.user`."""
    actor = _by_token(request) if "Authorization" in request.headers else _by_login(request)
    if isinstance(actor, User):
        request.user = actor
    bounded.work_for(payer_id(actor))
    rate.count(actor)
    return actor


def _user_or_team(request: HttpRequest) -> User | TeamActor:
    actor = identify_actor(request)
    if isinstance(actor, Guest):
        raise Refused("A guest token works only in its team's chat and on /v1/chat/completions.", 403, "forbidden")
    return actor


def _by_token(request: HttpRequest) -> Actor:
    actor = actor_for(tokens.in_header(request.headers["Authorization"]))
    if actor is None:
        raise Refused("This token is unknown, revoked or expired.", 401, "unauthorized")
    return actor


def _by_login(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise Refused("Send a token, as `Authorization: Bearer TOKEN`.", 401, "unauthorized")
    if check_csrf(request):
        raise Refused("With the browser's login, a change needs the X-CSRFToken header.", 403, "forbidden")
    return request.user


class BearerAuth(HttpBearer):
    def __init__(self, team_tokens: bool = False) -> None:
        super().__init__()
        self._identify = _user_or_team if team_tokens else identify

    def __call__(self, request: HttpRequest) -> User | TeamActor:
        return self._identify(request)

    def authenticate(self, request: HttpRequest, token: str) -> User | TeamActor:
        return self._identify(request)


OR_TEAM_TOKEN = BearerAuth(team_tokens=True)
