"""A team as a file: the YAML tab, and exports."""

import json
from dataclasses import dataclass
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from designer import actions, exports
from designer.access import SeenTeam, can_edit, seen_by, team_or_404, teams_for
from designer.models import Document, Team
from designer.readiness import setup_for
from designer.views.versions import kept_or_404
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine import lint, teamfile
from swarmstudio.errors import Refused
from swarmstudio.text import storable

MOST_NOTES = 100


@dataclass(frozen=True)
class Note:
    severity: str
    message: str
    line: int | None = None


@require_http_methods(["GET", "POST"])
@never_cache
def yaml_tab(request: UserRequest, id: UUID) -> HttpResponse:
    if request.method == "POST":
        return _submitted(request, id)
    team = team_or_404(request.user, id)
    seen = seen_by(request.user, team)
    context = {
        "team": team,
        "can_edit": can_edit(request.user, team),
        "version": seen.version,
        "text": seen.yaml,
        "revision": team.revision,
        "base": "" if seen.version else team.draft,
        "notes": _notes(seen.yaml, seen.document, request.user, team),
    }
    return render(request, "designer/yaml.html", context)


def _submitted(request: UserRequest, id: UUID) -> HttpResponse:
    """Whatever stops the save, the answer holds the text."""
    sent = {key: storable(request.POST.get(key, "")).replace("\r\n", "\n") for key in ("text", "revision", "base")}
    team = teams_for(request.user, edit=True).filter(id=id).first()
    if team is None:
        return render(request, "designer/yaml_refused.html", sent, status=404)
    unsaved = {"team": team, "can_edit": True, "unsaved": True, **sent}
    try:
        messages.success(request, _save(team, request, **sent))
    except teamfile.TeamFileError as error:
        notes = [Note("error", fault.message, fault.line) for fault in error.problems[:MOST_NOTES]]
        return render(request, "designer/yaml.html", unsaved | {"notes": notes})
    except Refused as refusal:
        refused = {"notes": [Note("error", refusal.message)], "conflict": refusal.code == "conflict"}
        return render(request, "designer/yaml.html", unsaved | refused)
    return redirect("designer:yaml", id)


def _save(team: Team, request: UserRequest, text: str, revision: str, base: str) -> str:
    """Says what was done."""
    document, user = teamfile.load(text), request.user
    try:
        actions.save_draft(team, user, document, int(revision[:12]) if revision.isdecimal() else 0, text)
    except Refused as refusal:
        if refusal.code != "conflict":
            raise
        keep: actions.Keep | None = "mine" if "overwrite" in request.POST else None
        opened = teamfile.load_data(base)
        actions.merge_draft(team, user, opened if isinstance(opened, dict) else {}, document, text, keep)
        return "The draft is saved, together with the other changes made since you opened it."
    return "The draft is saved."


def _notes(text: str, document: Document, user: User, team: Team) -> list[Note]:
    problems = lint.check(document, setup_for(user, team))[:MOST_NOTES]
    try:
        source = teamfile.Source(text) if problems else None
    except teamfile.TeamFileError as error:  # as YAML, a draft near the size limit can be past it
        return [Note("error", str(error))]
    return [
        Note(problem.severity, problem.message, source.line(problem.place) if source else None) for problem in problems
    ]


@require_safe
def export(request: UserRequest, id: UUID, extension: str) -> HttpResponse:
    team, version = team_or_404(request.user, id), request.GET.get("version")
    seen = SeenTeam(json.loads(kept_or_404(team, version).document)) if version else seen_by(request.user, team)
    return exports.as_file(team.name, seen, request.user, exports.format_or_404(extension))
