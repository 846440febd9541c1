"""How large a request's body may be. The server asks before it reads one."""

from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.urls import Resolver404, resolve

_allowed: dict[str, int] = {}


def allow(view_name: str, size: int) -> None:
    """Lets a route, named as for `reverse`, take more than the rest. Call it where the route is defined.

    Its view reads `request.FILES` or `request.read()`: `request.body` keeps the usual limit.
    """
    _allowed[view_name] = size


def usual() -> int:
    return settings.DATA_UPLOAD_MAX_MEMORY_SIZE


def for_target(target: str) -> int:
    try:
        return _allowed.get(resolve(unquote(urlsplit(target).path)).view_name, usual())
    except (Resolver404, ValueError):
        return usual()
