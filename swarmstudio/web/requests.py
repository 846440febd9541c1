"""What views share in reading a request and naming an answer."""

import json
from collections.abc import Collection
from typing import TypeVar

from django.conf import settings
from django.http import HttpRequest
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils.http import content_disposition_header, url_has_allowed_host_and_scheme
from django.utils.text import slugify
from pydantic import BaseModel, ValidationError

from swarmstudio.errors import Refused
from swarmstudio.text import storable_value

Body = TypeVar("Body", bound=BaseModel)


def parsed(shape: type[Body], request: HttpRequest) -> Body:
    """The JSON that a page's script sent."""
    try:
        return shape.model_validate(storable_value(json.loads(request.body)))
    except ValidationError as error:
        fault = error.errors()[0]
        raise Refused(f"{'.'.join(map(str, fault['loc'])) or 'The body'}: {fault['msg']}.") from None
    except (ValueError, RecursionError):
        raise Refused("The body is not JSON, or is nested too deeply.") from None


def is_page_form(request: HttpRequest) -> bool:
    """Whether a browser sent this from a form with `{% csrf_token %}`, and will show the answer as its next page."""
    is_post = request.method == "POST" and "HX-Request" not in request.headers
    return is_post and len(request.POST.get("csrfmiddlewaretoken", "")) == CSRF_TOKEN_LENGTH


def previous_page(request: HttpRequest) -> str:
    referrer = request.headers.get("Referer", "")
    return referrer if url_has_allowed_host_and_scheme(referrer, request.get_host()) else "/"


def studio_address(request: HttpRequest) -> str:
    """For links that leave the page. It ends without a slash."""
    return settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}"


def is_from_sites(request: HttpRequest, header: str, origins: Collection[str]) -> bool:
    """Whether its Origin or Referer is the studio or one of these. A program sends neither."""
    named = "/".join(request.headers.get(header, "").split("/")[:3])
    return not named or named in (*origins, studio_address(request))


def file_stem(title: str, otherwise: str) -> str:
    return slugify(title[:80], allow_unicode=True) or otherwise


def attachment(filename: str) -> dict[str, str]:
    """The headers that make a browser save the answer under this name."""
    return {"Content-Disposition": content_disposition_header(as_attachment=True, filename=filename) or ""}
