"""Admins' pages for signing in to an MCP server. They import `sign_in` when used, because the MCP SDK loads slowly."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET, require_POST
from yarl import URL

from designer.toolshed import actions
from designer.toolshed.models import McpServer
from swarmstudio.accounts.access import UserRequest, admin_only
from swarmstudio.errors import Refused
from swarmstudio.web.requests import studio_address


class OAuthClientForm(forms.Form):
    issuer = forms.CharField(max_length=2000, widget=forms.HiddenInput)
    client_id = forms.CharField(label="Client ID", max_length=2000)
    client_secret = forms.CharField(
        label="Client secret, if it has one",
        required=False,
        max_length=2000,
        help_text="Stored encrypted, and never shown again.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


@admin_only
@require_POST
@sensitive_post_parameters("client_secret")
def connect(request: UserRequest, server_id: int) -> HttpResponse:
    from designer.toolshed import sign_in

    server = get_object_or_404(McpServer, id=server_id)
    form = OAuthClientForm(request.POST if "issuer" in request.POST else None)
    try:
        if not server.over_http:
            raise Refused(f"{server.name} is a command. Only a server with a URL has a sign-in.")
        if form.is_valid():
            actions.save_oauth_client(server, **form.cleaned_data)
        step = sign_in.start(server, _redirect_uri(request, server), _session(request))
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("toolshed:servers")
    if isinstance(step, str):
        # A link, since the page's security policy lets no form lead to another site.
        return render(request, "toolshed/connect.html", {"server": server, "url": step, "host": URL(step).host})
    form.initial["issuer"] = step.issuer
    context = {"server": server, "registration": step, "form": form}
    return render(request, "toolshed/connect.html", context, status=400 if form.errors else 200)


@admin_only
@require_GET
def callback(request: UserRequest, server_id: int, issuer: str) -> HttpResponse:
    """`issuer` is a hash, by which the SDK tells which authorization server has sent the browser back."""
    from designer.toolshed import sign_in

    server = get_object_or_404(McpServer, id=server_id)
    try:
        sign_in.finish(server, request.build_absolute_uri(), _session(request))
        messages.success(request, f"Connected {server.name}. Press Test to see its tools.")
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect("toolshed:servers")


@admin_only
@require_POST
def disconnect(request: UserRequest, server_id: int) -> HttpResponse:
    from designer.toolshed import sign_in

    server = get_object_or_404(McpServer, id=server_id)
    advice = "" if sign_in.sign_out(server) else " The service did not revoke the access, so remove it there too."
    messages.success(request, f"Disconnected {server.name}.{advice}")
    return redirect("toolshed:servers")


def _redirect_uri(request: UserRequest, server: McpServer) -> str:
    path = reverse("toolshed:oauth_callback", args=[server.id, "ISSUER"])
    return studio_address(request) + path.replace("ISSUER", "{issuer_hash}")


def _session(request: UserRequest) -> str:
    return str(request.session.session_key)
