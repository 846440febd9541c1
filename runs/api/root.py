"""The REST API, put together."""

from typing import Any

from django.http import Http404
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError

from runs.api import (
    corrections,
    documents,
    evals,
    files,
    guests,
    production,
    reviews,
    runs,
    teams,
    threads,
    triggers,
    versions,
    webhooks,
)
from runs.api.chat import setup as chat
from runs.api.conventions import errors
from runs.api.conventions.auth import BearerAuth

api = NinjaAPI(
    title="Swarm Studio", version="1", auth=BearerAuth(), urls_namespace="rest", docs_url=None, openapi_url=None
)

for kind in (Exception, Http404, HttpError, ValidationError):
    api.add_exception_handler(kind, errors.respond)

for part in (
    teams,
    versions,
    production,
    runs,
    files,
    threads,
    guests,
    chat,
    documents,
    triggers,
    webhooks,
    reviews,
    corrections,
    evals,
):
    api.add_router("", part.router)


def document() -> dict[str, Any]:
    """The OpenAPI document, with the one error shape on every route."""
    schema = dict(api.get_openapi_schema(path_prefix="/api/v1/"))
    error = errors.Error.model_json_schema(ref_template="#/components/schemas/{model}")
    schema["components"]["schemas"] |= error.pop("$defs") | {"Error": error}
    failure = {
        "description": "An error",
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}},
    }
    for operations in schema["paths"].values():
        for operation in operations.values():
            operation["responses"]["default"] = failure
    return schema
