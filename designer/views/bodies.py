"""What the designer's script sends."""

from typing import Any, Literal

from pydantic import BaseModel

from designer.models import Document


class DraftBody(BaseModel):
    document: Document


class Save(DraftBody):
    revision: int


class Settlement(DraftBody):
    keep: Literal["mine", "theirs"]


class Look(DraftBody):
    node: str
    task: str = ""


class ToolTry(BaseModel):
    name: str
    tool: Document
    arguments: dict[str, Any]
    function: str = ""
    agreed: bool = False
