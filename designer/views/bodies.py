"""What the designer's script sends."""

import json
from typing import Any, Literal, Self

from django.http import HttpRequest
from pydantic import BaseModel, ValidationError

from designer.models import Document
from swarmstudio.engine.text import storable_value
from swarmstudio.errors import Refused


class Body(BaseModel):
    @classmethod
    def of(cls, request: HttpRequest) -> Self:
        try:
            return cls.model_validate(storable_value(json.loads(request.body)))
        except ValidationError as error:
            fault = error.errors()[0]
            raise Refused(f"{'.'.join(map(str, fault['loc'])) or 'The body'}: {fault['msg']}.") from None
        except (ValueError, RecursionError):
            raise Refused("The body is not JSON, or is nested too deeply.") from None


class Draft(Body):
    document: Document


class Save(Draft):
    revision: int


class Settlement(Draft):
    keep: Literal["mine", "theirs"]


class Look(Draft):
    node: str
    task: str = ""


class ToolTry(Body):
    name: str
    tool: Document
    arguments: dict[str, Any]
    function: str = ""
    agreed: bool = False
