"""What the designer's script sends."""

from typing import Any

from pydantic import BaseModel

from designer.actions import Keep
from designer.models import Document


class DraftBody(BaseModel):
    document: Document


class Save(DraftBody):
    revision: int


class Settlement(DraftBody):
    base: Document  # what the document was made from
    keep: Keep | None = None


class Seen(BaseModel):
    revision: int | None = None


class Look(DraftBody):
    node: str
    task: str = ""


class PlaceInDraft(DraftBody):
    place: list[str | int] = []


class ToolTry(BaseModel):
    name: str
    tool: Document
    arguments: dict[str, Any]
    function: str = ""
    agreed: bool = False
