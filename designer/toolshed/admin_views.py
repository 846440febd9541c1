"""Admins' pages: MCP servers and allowed hosts."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from designer.toolshed import actions, trial
from designer.toolshed.forms import HostForm, ServerForm
from designer.toolshed.models import AllowedHost, McpServer
from swarmstudio.accounts import audit
from swarmstudio.accounts.access import UserRequest, admin_only
from swarmstudio.engine.ports import ToolError


@admin_only
def servers(request: UserRequest) -> HttpResponse:
    return render(request, "toolshed/servers.html", {"servers": McpServer.objects.prefetch_related("users")})


@admin_only
@sensitive_post_parameters("credentials")
def edit_server(request: UserRequest, server_id: int | None = None) -> HttpResponse:
    server = McpServer() if server_id is None else get_object_or_404(McpServer, id=server_id)
    heading = server.name
    form = ServerForm(request.POST if request.method == "POST" else None, instance=server)
    if form.is_valid():
        actions.save_server(server, form.kept_credentials(), form.cleaned_data.get("users", ()))
        audit.record(request.user, audit.Action.MCP_SERVER, f"{'changed' if server_id else 'added'} {server.name}")
        messages.success(request, f"Saved {server.name}. Press Test to see its tools.")
        return redirect("toolshed:servers")
    context = {"form": form, "heading": heading}
    return render(request, "toolshed/server.html", context, status=400 if form.errors else 200)


@admin_only
@require_POST
def probe_server(request: UserRequest, server_id: int) -> HttpResponse:
    server = get_object_or_404(McpServer, id=server_id)
    try:
        return render(request, "toolshed/probe.html", {"server": server, "functions": trial.list_tools(server)})
    except ToolError as error:
        return render(request, "toolshed/probe.html", {"server": server, "failure": str(error)})


@admin_only
@require_POST
def delete_server(request: UserRequest, server_id: int) -> HttpResponse:
    server = get_object_or_404(McpServer, id=server_id)
    server.delete()
    audit.record(request.user, audit.Action.MCP_SERVER, f"deleted {server.name}")
    messages.success(request, f"Deleted {server.name}.")
    return redirect("toolshed:servers")


@admin_only
def hosts(request: UserRequest) -> HttpResponse:
    form = HostForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        allowed = actions.allow_host(**form.cleaned_data)
        audit.record(request.user, audit.Action.ALLOWED_HOST, f"added {allowed.host}")
        messages.success(request, f"Everyone's tools may now reach {allowed.host}.")
        return redirect("toolshed:hosts")
    context = {"form": form, "hosts": AllowedHost.objects.all()}
    return render(request, "toolshed/hosts.html", context, status=400 if form.errors else 200)


@admin_only
@require_POST
def delete_host(request: UserRequest, host_id: int) -> HttpResponse:
    allowed = get_object_or_404(AllowedHost, id=host_id)
    allowed.delete()
    audit.record(request.user, audit.Action.ALLOWED_HOST, f"removed {allowed.host}")
    messages.success(request, f"Removed {allowed.host}.")
    return redirect("toolshed:hosts")
