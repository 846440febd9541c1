"""The chat's section of Use it."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.html import escape
from django.views.decorators.http import require_POST

from designer.models import Team
from designer.views.use import back_to, owned_team, render_page
from runs.chat import actions
from runs.chat.models import TeamChat
from swarmstudio.accounts.access import UserRequest
from swarmstudio.errors import Refused
from swarmstudio.web.forms import EditForm
from swarmstudio.web.requests import studio_address


class ChatForm(EditForm, forms.Form):
    origins = forms.CharField(
        label="Allowed sites",
        required=False,
        help_text="One on each line. They may show the bubble, and call /v1 from a browser.",
        widget=forms.Textarea({"rows": 2, "placeholder": "https://shop.example.com", "spellcheck": "false"}),
    )
    daily_cost = forms.FloatField(label="Dollars a day", min_value=0)
    daily_runs = forms.IntegerField(label="Runs a day", min_value=0, max_value=actions.MOST_DAILY_RUNS)
    attachments = forms.BooleanField(
        label="Guests may attach files",
        required=False,
        help_text="Models read them, so a message can cost far more.",
    )

    def __init__(self, chat: TeamChat, data: Any = None) -> None:
        stored = {"origins": "\n".join(chat.origins), "daily_cost": chat.daily_cost, "daily_runs": chat.daily_runs}
        super().__init__(data, initial=stored | {"attachments": chat.attachments}, auto_id="chat-%s")

    def clean_origins(self) -> list[str]:
        try:
            return actions.read_origins(self.cleaned_data["origins"].replace(",", " ").split())
        except Refused as refused:
            raise forms.ValidationError(refused.message) from None


def chat_of(team: Team) -> TeamChat:
    """Unsaved, with the defaults, for a team that has never had one."""
    return TeamChat.objects.filter(team=team).first() or TeamChat(team=team)


def address_of(request: HttpRequest, chat: TeamChat) -> str:
    return studio_address(request) + chat.get_absolute_url()


def script_tag(request: HttpRequest, chat: TeamChat) -> str:
    return f'<script src="{escape(address_of(request, chat))}bubble.js" async></script>'


@require_POST
def switch(request: UserRequest, team_id: UUID) -> HttpResponse:
    team = owned_team(request, team_id)
    chat = actions.set_chat(team, request.user, enabled=request.POST.get("enabled") == "on")
    messages.success(
        request, "The chat is on. Anyone with its address can use it." if chat.enabled else "The chat is off."
    )
    return back_to(team, "chat")


@require_POST
def save(request: UserRequest, team_id: UUID) -> HttpResponse:
    team = owned_team(request, team_id)
    form = ChatForm(chat_of(team), request.POST)
    if not form.is_valid():
        return render_page(request, team, 400, chat_form=form)
    actions.set_chat(team, request.user, **form.cleaned_data)
    messages.success(request, "Saved the chat’s sites and budgets.")
    return back_to(team, "chat")
