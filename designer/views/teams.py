"""The Teams page: finding, making, copying and deleting teams."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from designer import actions, drafts, gallery, search
from designer.access import team_or_404, teams_for
from designer.models import Team
from designer.thumbnails import thumbnail
from swarmstudio.accounts.access import UserRequest
from swarmstudio.text import storable

PER_PAGE = 24
DELETED_SHOWN = 20


@require_safe
def index(request: UserRequest) -> HttpResponse:
    user, query = request.user, storable(request.GET.get("q", ""))[: search.LONGEST_SEARCH].strip()
    teams = search.find_teams(user, query).select_related("owner", "published").defer("typed", "published__document")
    teams = teams.annotate(shared_with=Count("shares")).order_by("-updated", "id")
    page = Paginator(teams, PER_PAGE).get_page(request.GET.get("page"))
    templates = [template for template in gallery.templates() if _matches(template, query)]
    editable = set(teams_for(user, edit=True).filter(id__in=[team.id for team in page]).values_list("id", flat=True))
    context = {
        "query": query,
        "page": page,
        "teams": [(team, thumbnail(_drawn(team, team.id in editable))) for team in page],
        "templates": [(template, thumbnail(drafts.encode(template.document))) for template in templates],
        "deleted": user.teams.exclude(deleted_at=None)
        .order_by("-deleted_at")
        .only("name", "deleted_at", "owner")[:DELETED_SHOWN],
    }
    return render(request, "designer/teams.html", context)


@require_POST
def create(request: UserRequest) -> HttpResponse:
    if "template" not in request.POST:
        team = actions.create_team(request.user, {"name": drafts.UNTITLED, "nodes": {}})
        return redirect(team.get_absolute_url() + ("?describe" if "describe" in request.POST else ""))
    template = gallery.find(request.POST["template"])
    if template is None:
        raise Http404("There is no such template.")
    return redirect(actions.create_team(request.user, template.document, publish=True, template=template))


@require_POST
def duplicate(request: UserRequest, id: UUID) -> HttpResponse:
    return redirect(actions.duplicate(team_or_404(request.user, id), request.user))


@require_POST
def delete(request: UserRequest, id: UUID) -> HttpResponse:
    team = team_or_404(request.user, id, observed=True)
    actions.delete_team(team, request.user)
    messages.success(request, f"Deleted “{team.name}”. Its runs are kept, and it can be brought back from this page.")
    return redirect("designer:teams")


@require_POST
def undelete(request: UserRequest, id: UUID) -> HttpResponse:
    team = get_object_or_404(Team, id=id, owner=request.user)
    actions.undelete_team(team, request.user)
    return redirect(team)


@require_safe
def by_slug(request: UserRequest, slug: str, rest: str) -> HttpResponse:
    address = team_or_404(request.user, slug).get_absolute_url()
    return redirect(request.get_full_path().replace(f"/teams/{slug}/", address, 1) if rest else address)


def _drawn(team: Team, may_edit: bool) -> str:
    """As `access.seen_by` chooses, with no query for a team that the user may edit."""
    return team.draft if may_edit or team.published is None else team.published.document


def _matches(template: gallery.Template, query: str) -> bool:
    return search.matches(query, f"{template.title} {template.pattern} {template.description}")
