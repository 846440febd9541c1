"""What the designer's script sends."""

from typing import Any, Literal

from pydantic import BaseModel

from designer.models import Document


class Draft(BaseModel):
    document: Document


class Save(Draft):
    revision: int


class Settlement(Draft):
    keep: Literal["mine", "theirs"]


class Look(Draft):
    node: str
    task: str = ""


class ToolTry(BaseModel):
    name: str
    tool: Document
    arguments: dict[str, Any]
    function: str = ""
    agreed: bool = False
