import json

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.views.decorators.http import require_http_methods, require_POST

from designer import actions, drafts
from designer.importers import Imported, convert
from designer.importers.forms import SaveForm, SourceForm
from designer.picture import svg
from designer.readiness import setup_for
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine import lint, teamfile
from swarmstudio.errors import Refused


@require_http_methods(["GET", "POST"])
def choose(request: UserRequest) -> HttpResponse:
    form = SourceForm(request.POST, request.FILES) if request.method == "POST" else SourceForm()
    faults: list[SafeString] = []
    if form.is_valid():
        try:
            return _preview(request, convert(form.contents(), as_draft=True))
        except Refused as refused:
            faults = [_with_code(line) for line in refused.message.splitlines()]
    return render(request, "importers/choose.html", {"form": form, "faults": faults})


def _preview(request: UserRequest, imported: Imported) -> HttpResponse:
    document = imported.document
    problems = lint.check(document, setup_for(request.user))
    text = imported.commented or json.dumps(document, ensure_ascii=False)
    can_be_drawn = all(problem.code not in ("invalid", "bad_name") for problem in problems)
    context = {
        "origin": imported.origin,
        "picture": mark_safe(svg.draw(teamfile.parse(document))) if can_be_drawn else "",
        "notes": [_with_code(note) for note in imported.notes],
        "problems": [
            (problem.severity, _with_code(str(problem) if problem.code == "invalid" else problem.message))
            for problem in problems
        ],
        "yaml": imported.commented or teamfile.dump(document),
        "form": SaveForm(initial={"name": drafts.heading(document)["name"], "document": text}),
    }
    return render(request, "importers/preview.html", context)


def _with_code(sentence: str) -> SafeString:
    pieces = escape(sentence).split("`")
    return mark_safe("".join(f"<code>{piece}</code>" if odd % 2 else piece for odd, piece in enumerate(pieces)))


@require_POST
def save(request: UserRequest) -> HttpResponse:
    form = SaveForm(request.POST)
    if not form.is_valid():
        return render(request, "importers/preview.html", {"form": form})
    team = actions.import_team(request.user, form.named_document(), form.typed)
    messages.success(request, f"Imported {team.name} as a draft.")
    return redirect(f"/teams/{team.id}/")
