"""Writing, importing and exporting a team's cases."""

from uuid import UUID

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from designer.access import team_or_404
from runs.access import run_or_404
from runs.evals import actions, case_files, cases_archive
from runs.evals.cases import casefile, mismatch
from runs.evals.cases.case import Case
from runs.evals.cases.case_form import CaseForm
from runs.evals.cases.values import message_and_file
from runs.evals.views.overview import page_listing
from runs.store import files
from swarmstudio.accounts.access import UserRequest
from swarmstudio.errors import Refused
from swarmstudio.text import counted
from swarmstudio.web.requests import attachment, file_stem


@require_http_methods(["GET", "HEAD", "POST"])
def edit(request: UserRequest, team_id: UUID, case_id: int | None = None) -> HttpResponse:
    team = team_or_404(request.user, team_id, edit=True)
    saved = None if case_id is None else get_object_or_404(team.cases, id=case_id)
    data, problems = _with_uploads(request) if request.method == "POST" else (None, [])
    entries = [*(saved.case.files if saved else ()), *(data.getlist("files") if data else ())]
    form = CaseForm(data, mismatch.current_graph(team), saved.case if saved else None, _labelled(entries, request.user))
    for problem in problems:
        form.add_error(None, problem)
    if form.is_valid():
        try:
            if saved and "copy" not in request.POST:
                actions.change_case(saved, form.case, request.user)
            else:
                saved = actions.add_case(team, form.case, saved.guest_key if saved else "", request.user)
        except Refused as refusal:
            form.add_error(None, refusal.message)
        else:
            return redirect(page_listing(saved))
    return render(request, "evals/case.html", {"team": team, "form": form, "saved": saved})


def _with_uploads(request: UserRequest) -> tuple[QueryDict, list[str]]:
    """They are stored at once and ticked, so that a form that is refused still has them."""
    data, problems = request.POST.copy(), []
    for upload in request.FILES.getlist("uploads"):
        try:
            data.appendlist("files", str(files.upload(request.user, files.NewFile.uploaded(upload)).key))
        except Refused as refusal:
            problems.append(refusal.message)
    return data, problems


def _labelled(entries: list[str], user: User) -> list[tuple[str, str]]:
    found = []
    for entry in dict.fromkeys(entries):
        message, id = message_and_file(entry)
        name = case_files.name_of(user, id) or "A deleted file"
        found.append((entry, name if message == 1 else f"{name}, with message {message}"))
    return found


@require_POST
def delete(request: UserRequest, team_id: UUID, case_id: int) -> HttpResponse:
    saved = get_object_or_404(team_or_404(request.user, team_id, edit=True).cases, id=case_id)
    actions.delete_case(saved)
    messages.success(request, f"Deleted the case “{saved}”.")
    return redirect("evals:overview", team_id)


@require_POST
def from_run(request: UserRequest, run_id: UUID) -> HttpResponse:
    saved = actions.make_case(run_or_404(request.user, run_id), request.user)
    if saved.case.required_agents:
        messages.success(request, "The run is now a case of this team. Change its checks here if you wish.")
    else:
        advice = "The run did not go well, so its path is not expected. Tick the agents that should take a turn."
        messages.warning(request, f"The run is now a case of this team. {advice}")
    return redirect("evals:case", saved.team_id, saved.id)


@require_http_methods(["GET", "HEAD", "POST"])
def import_cases(request: UserRequest, team_id: UUID) -> HttpResponse:
    team = team_or_404(request.user, team_id, edit=True)
    text, problem = request.POST.get("text", ""), ""
    if request.method == "POST":
        upload = request.FILES.get("file")
        data, name = (upload.read(), upload.name or "") if upload else (text.encode(), "")
        try:
            is_zip = name.lower().endswith(".zip")
            found = cases_archive.read(data, team, request.user) if is_zip else casefile.read(data, name)
            _report(request, found, len(actions.add_cases(team, found.cases, user=request.user)))
        except Refused as refusal:
            problem = refusal.message
        else:
            return redirect("evals:overview", team.id)
    context = {"team": team, "text": text, "problem": problem, "keys": Case.model_fields}
    return render(request, "evals/import.html", context)


@require_safe
def export(request: UserRequest, team_id: UUID, form: str) -> HttpResponse:
    team = team_or_404(request.user, team_id)
    headers = attachment(f"{file_stem(team.name, 'team')}-cases.{form}")
    if form == "zip":
        return HttpResponse(cases_archive.write(team, request.user), "application/zip", headers=headers)
    if form not in casefile.MEDIA_TYPES:
        raise Http404("Cases are exported as yaml, json, csv or zip.")
    return HttpResponse(
        casefile.write([saved.case for saved in team.cases.all()], form),
        content_type=f"{casefile.MEDIA_TYPES[form]}; charset=utf-8",
        headers=headers,
    )


def _report(request: UserRequest, found: casefile.CaseFile, added: int) -> None:
    same = len(found.cases) - added
    rest = f" Left out {same} that the team already has." if same else ""
    messages.success(request, f"Added {counted(added, 'case')}.{rest}")
    for note in found.notes:
        messages.warning(request, note)
