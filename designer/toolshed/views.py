"""A user's own pages: their secrets, and agreeing to a team's tools."""

from uuid import UUID

from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Max, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from designer.access import teams_for
from designer.models import Team, Version
from designer.toolshed import actions, consent
from designer.toolshed.forms import SecretForm
from designer.toolshed.supply import server_names
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine import teamfile


@sensitive_post_parameters("value")
def secrets(request: UserRequest) -> HttpResponse:
    suggested = {field: request.GET[field] for field in ("name", "host") if field in request.GET}
    form = SecretForm(request.POST if request.method == "POST" else None, initial=suggested)
    if form.is_valid():
        secret = actions.save_secret(request.user, **form.cleaned_data)
        messages.success(request, f"Saved. An http tool for {secret.host} can now use {{secret.{secret.name}}}.")
        return redirect("toolshed:secrets")
    agreed = request.user.consents.filter(team__deleted_at=None).values("team", "team__name")
    context = {
        "form": form,
        "secrets": request.user.secrets.all(),
        "agreed": agreed.annotate(last=Max("created")).order_by("-last"),
        "server_names": sorted(server_names(request.user)),
    }
    return render(request, "toolshed/secrets.html", context, status=400 if form.errors else 200)


@require_POST
def delete_secret(request: UserRequest, secret_id: int) -> HttpResponse:
    secret = get_object_or_404(request.user.secrets, id=secret_id)
    secret.delete()
    messages.success(request, f"Deleted {secret.name}.")
    return redirect("toolshed:secrets")


def ask_consent(request: UserRequest, version_id: int) -> HttpResponse:
    version = _runnable_or_404(request.user, version_id)
    back = _way_back(request, version.team)
    if request.method == "POST":
        consent.agree(request.user, version)
        messages.success(request, "These tools may now act in your name. You can start the run.")
        return redirect(back)
    uses = sorted(consent.uses_for(request.user, version), key=lambda use: not use.secrets)
    names, owns_team = {name for use in uses for name in use.secrets}, version.team.owner_id == request.user.id
    context = {
        "version": version,
        "back": back,
        "needed": any(consent.is_needed(request.user, version, for_team) for for_team in {False, owns_team}),
        "secrets": request.user.secrets.filter(name__in=names),
        "team_secrets": version.team.secrets.filter(name__in=names) if owns_team else (),
        "servers": consent.reserved_servers(request.user, uses),
        "uses": [(use, _as_yaml(use)) for use in uses],
    }
    return render(request, "toolshed/consent.html", context)


@require_POST
def withdraw_consent(request: UserRequest, team_id: UUID) -> HttpResponse:
    team = get_object_or_404(Team, id=team_id, id__in=request.user.consents.values("team"))
    consent.withdraw(request.user, team)
    messages.success(request, f"{team.name} will ask again before it uses your secrets.")
    return redirect("toolshed:secrets")


def _runnable_or_404(user: User, version_id: int) -> Version:
    """Admins may also fork anyone's run, whose team need not be shared with them."""
    shared = Q(team__in=teams_for(user))
    visible = Version.objects.filter(shared | Q(runs__isnull=False) if user.is_staff else shared)
    return get_object_or_404(Version, id__in=visible.filter(id=version_id).values("id"))


def _way_back(request: UserRequest, team: Team) -> str:
    target = request.POST.get("next") or request.GET.get("next") or request.headers.get("Referer", "")
    ours = url_has_allowed_host_and_scheme(target, {request.get_host()}) and target.startswith(
        ("/", "http://", "https://")
    )
    return target if ours else team.get_absolute_url()


def _as_yaml(use: consent.ToolUse) -> str:
    """Everything that the consent covers, with nothing summarised away."""
    shown = {"kind": use.tool.kind, **use.tool.model_dump(exclude_defaults=True)} if use.tool else {}
    if steps := {path: arguments for path, arguments in use.nodes.items() if arguments is not None}:
        shown["called with"] = steps
    return teamfile.dump(shown) if shown else ""
