"""A team as a file to take away. Pages and the API offer the same formats."""

import json
from typing import Literal, assert_never, get_args

from django.contrib.auth.models import User
from django.http import Http404, HttpResponse

from designer.access import SeenTeam
from designer.picture import mermaid, svg
from designer.readiness import require_runnable
from swarmstudio.web.requests import attachment, file_stem

TeamFormat = Literal["yaml", "json", "svg", "mmd"]
FORMATS: tuple[TeamFormat, ...] = get_args(TeamFormat)


def format_or_404(extension: str) -> TeamFormat:
    for known in FORMATS:
        if known == extension:
            return known
    raise Http404(f"A team can be exported as {', '.join(FORMATS)}.")


def as_file(name: str, seen: SeenTeam, user: User, format: TeamFormat) -> HttpResponse:
    match format:
        case "yaml":
            text, kind = seen.yaml, "application/yaml"
        case "json":
            text, kind = json.dumps(seen.document, indent=2, ensure_ascii=False) + "\n", "application/json"
        case "svg":
            text, kind = svg.draw(require_runnable(seen.document, user), standalone=True), "image/svg+xml"
        case "mmd":
            text, kind = mermaid.draw(require_runnable(seen.document, user)), "text/plain"
        case _:
            assert_never(format)
    headers = attachment(f"{file_stem(name, 'team')}.{format}")
    return HttpResponse(text, content_type=f"{kind}; charset=utf-8", headers=headers)
