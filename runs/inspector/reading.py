"""Reading what the run page's script sends."""

from typing import TypeVar

from django.http import HttpRequest
from pydantic import BaseModel, ValidationError

from runs.log import LAST_SEQ
from swarmstudio.errors import Refused

Body = TypeVar("Body", bound=BaseModel)


def parsed(shape: type[Body], request: HttpRequest) -> Body:
    try:
        return shape.model_validate_json(request.body)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        raise Refused(f"{'.'.join(map(str, first['loc'])) or 'The request'}: {first['msg']}.") from None


def whole_number(request: HttpRequest, name: str, default: int = LAST_SEQ) -> int:
    text = request.GET.get(name, "")
    if not text:
        return default
    if not text.isdecimal() or len(text) > 9 or int(text) < 1:
        raise Refused(f"`{name}` is a whole number, counted from 1.")
    return int(text)
