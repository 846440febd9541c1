"""Who may open a page. Login itself is forced by middleware."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

_Request = TypeVar("_Request", bound=HttpRequest)
_Rest = ParamSpec("_Rest")
_Response = TypeVar("_Response")


class UserRequest(HttpRequest):
    """The type of a request that has passed the login middleware."""

    user: User


def admin_only(
    view: Callable[Concatenate[_Request, _Rest], _Response],
) -> Callable[Concatenate[_Request, _Rest], _Response]:
    @wraps(view)
    def guarded(request: _Request, /, *args: _Rest.args, **kwargs: _Rest.kwargs) -> _Response:
        if not request.user.is_staff:
            raise PermissionDenied("Only admins can open this page.")
        return view(request, *args, **kwargs)

    return guarded
