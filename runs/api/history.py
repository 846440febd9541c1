"""The list of runs, with the same filters as the Runs page."""

from typing import Any

from ninja import Query, Router

from runs.access import runs_for
from runs.api.run_shapes import RunOut
from runs.api.shapes import Page, Paging, page
from runs.representation import run_json
from runs.review.filters import RunFilter
from swarmstudio.accounts.access import UserRequest
from swarmstudio.errors import Refused

router = Router(tags=["Runs"])

_FILTERS = [
    {"in": "query", "name": name, "schema": {"type": "string", "description": str(found.label)}}
    for name, found in RunFilter.base_filters.items()
]


@router.get("/runs", response=Page[RunOut], openapi_extra={"parameters": _FILTERS})
def list_runs(request: UserRequest, paging: Query[Paging]) -> dict[str, Any]:
    """Newest first: your own, or for staff everyone's. The filters are those in the address of the Runs page."""
    chosen = RunFilter(request.GET, runs_for(request.user), request.user)
    if not chosen.is_valid():
        causes = [f"{name}: {' '.join(errors)}" for name, errors in chosen.errors.items()]
        raise Refused(" ".join(causes), code="invalid_request")
    runs = chosen.runs.select_related("version").defer("version__document", "agents", "edges")
    return page(runs.order_by("-created"), paging, run_json)
