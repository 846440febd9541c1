"""Starting a run from a page: the designer's Run, a thread's next message, or the plain form."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django import forms
from django.contrib.auth.models import User
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.html import escape
from django.views.decorators.http import require_http_methods
from pydantic import BaseModel

from designer.access import can_edit, published_version, team_or_404
from designer.actions import freeze, require_revision
from designer.connections.catalog import default_model, model_choices
from designer.models import Document, Team, Version
from runs.access import thread_or_404
from runs.actions import start_run
from runs.models import Run
from runs.representation import run_json
from runs.store.files import NewFile
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine import teamfile
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.spec import DRY_RUN
from swarmstudio.errors import Refused
from swarmstudio.web.requests import parsed

INPUT = "input."
RECENT_RUNS = 5


class Start(BaseModel):
    task: str
    files: list[str] = []
    inputs: dict[str, str] | None = None
    model: str | None = None
    thread: str | None = None
    # What the page showed: a revision of the draft, perhaps with its document, or else the published version.
    revision: int | None = None
    document: Document | None = None
    version: int | None = None


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class StartForm(forms.Form):
    task = forms.CharField(widget=forms.Textarea({"rows": 4, "dir": "auto", "autofocus": True}))
    attachments = forms.Field(
        required=False, widget=SeveralFiles, help_text="Images, PDF, Word, spreadsheets or text: 25 MB in all."
    )
    model = forms.CharField(required=False, widget=forms.TextInput({"list": "models"}))
    thread = forms.CharField(required=False, widget=forms.HiddenInput)
    revision = forms.IntegerField(required=False, widget=forms.HiddenInput)
    version = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, graph: Graph, models: list[str], shown: dict[str, int]) -> None:
        super().__init__(data, initial=shown)
        for name, about in graph.inputs.items():
            widget = forms.TextInput({"dir": "auto", "placeholder": graph.input_defaults.get(name, False)})
            # Help text is HTML, and this is the team author's.
            self.fields[INPUT + name] = forms.CharField(
                label=name, help_text=escape(about), widget=widget, required=name in graph.required_inputs
            )
        self.fields["model"].widget.attrs["placeholder"] = ", ".join(models)
        self.fields["model"].help_text = "Leave it empty for the team's own. One named here is used by every agent."
        self.order_fields(["task", "attachments", *(INPUT + name for name in graph.inputs)])

    def start(self) -> Start:
        typed = self.cleaned_data
        inputs = {name.removeprefix(INPUT): value for name, value in typed.items() if name.startswith(INPUT)}
        return Start(inputs=inputs, **{key: typed[key] for key in ("task", "model", "thread", "revision", "version")})


@require_http_methods(["GET", "POST"])
def run_team(request: UserRequest, id: UUID) -> HttpResponse:
    user, team = request.user, team_or_404(request.user, id)
    if request.method == "POST" and request.content_type == "application/json":
        return JsonResponse(run_json(_start(user, team, parsed(Start, request))), status=201)
    graph = _graph(user, team)
    models = graph.models(default_model(user))
    shown = {"revision": team.revision} if can_edit(user, team) else {"version": published_version(team).number}
    form = StartForm(request.POST.copy() if request.method == "POST" else None, graph, models, shown)
    consent = None
    if form.is_valid():
        try:
            uploads = [NewFile.uploaded(upload) for upload in request.FILES.getlist("attachments")]
            return redirect(_start(user, team, form.start(), uploads))
        except Refused as refusal:
            form.add_error(None, refusal.message)
            if request.FILES:
                form.add_error("attachments", "Choose the files again: a browser does not keep them.")
            consent = refusal.url
            form.data.update(shown)  # type: ignore[attr-defined]  # the person has now been told of any change
    context = {
        "team": team,
        "description": graph.team.description,
        "form": form,
        "models": model_choices(),
        "dry_run": DRY_RUN in models,
        "consent": consent,
        "recent": Run.objects.filter(owner=user, team=team, for_team=False).brief()[:RECENT_RUNS],
    }
    return render(request, "inspector/start.html", context, status=400 if form.errors else 200)


def _start(user: User, team: Team, start: Start, uploads: Sequence[NewFile] = ()) -> Run:
    thread = thread_or_404(user, start.thread) if start.thread else None
    version = _version_shown(user, team, start)
    model = start.model or None
    return start_run(
        user, version, start.task, files=[*start.files, *uploads], model=model, inputs=start.inputs, thread=thread
    )


def _version_shown(user: User, team: Team, start: Start) -> Version:
    if start.version is None and can_edit(user, team):
        if start.document is None:
            require_revision(team, user, start.revision)
        return freeze(team, user, None if start.revision == team.revision else start.document)
    version = published_version(team)
    if start.version not in (None, version.number) or start.revision is not None:
        message = (
            f"What runs for you is now {version}, which is not what this page showed. Reload it to see that version."
        )
        raise Refused(message, 409, "conflict")
    return version


def _graph(user: User, team: Team) -> Graph:
    if not can_edit(user, team):
        return Graph(published_version(team).spec)
    try:
        return Graph(teamfile.parse(team.document))
    except teamfile.TeamFileError as error:
        raise Refused(f"The draft cannot run yet. {error}") from None
