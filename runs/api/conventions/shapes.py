"""What every route's bodies and lists have in common."""

from collections.abc import Callable
from typing import Annotated, Any, Generic, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from ninja import Schema
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from swarmstudio.engine import teamfile
from swarmstudio.text import storable_value

Item = TypeVar("Item")
Row = TypeVar("Row", bound=Model)

Text = Annotated[str, BeforeValidator(storable_value)]
Number = Annotated[int, Field(ge=1, lt=2**31)]

# For `openapi_extra` of a route whose body is a file, which is read as it is whatever its content type.
_FILE = {"application/yaml": {"schema": {"type": "string"}}, "application/json": {"schema": {"type": "object"}}}
TEAM_FILE = {"requestBody": {"required": True, "description": "A team file, in YAML or JSON.", "content": _FILE}}


class Body(BaseModel):
    """A mistyped key is refused, not ignored."""

    model_config = ConfigDict(extra="forbid")


class Paging(Schema):
    limit: int = Field(50, ge=1, le=200)
    offset: int = Field(0, ge=0, lt=2**31)


class Listing(BaseModel, Generic[Item]):
    items: list[Item]
    count: int = Field(description="Of all pages.")
    next: int | None = Field(description="The `offset` of the next page; null on the last.")


def page(rows: QuerySet[Row], paging: Paging, shape: Callable[[Row], Any]) -> dict[str, Any]:
    count, end = rows.count(), paging.offset + paging.limit
    return {
        "items": [shape(row) for row in rows[paging.offset : end]],
        "count": count,
        "next": end if end < count else None,
    }


def body_text(request: HttpRequest) -> str:
    return teamfile.decode(request.body)
