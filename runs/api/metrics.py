"""`/metrics`, for Prometheus."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from runs.api.conventions.auth import identify
from swarmstudio.errors import Refused


@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not identify(request).is_staff:
        raise Refused("Only an admin's token can read the metrics.", 403, "forbidden")
    from runs.metrics import exposition

    return HttpResponse(exposition.text(), content_type=exposition.CONTENT_TYPE)
