"""Reading the numbers in the addresses that the run page's script asks for."""

from django.http import HttpRequest

from runs.store.log import LAST_SEQ
from swarmstudio.errors import Refused


def whole_number(request: HttpRequest, name: str, default: int = LAST_SEQ) -> int:
    text = request.GET.get(name, "")
    if not text:
        return default
    if not text.isdecimal() or len(text) > 9 or int(text) < 1:
        raise Refused(f"`{name}` is a whole number, counted from 1.")
    return int(text)
