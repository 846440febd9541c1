"""The files that a team's cases name. The team keeps each while a case, or an eval that is going on, needs it."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404

from designer.models import Team
from runs.evals.cases.case import Case
from runs.models import StoredFile
from runs.store import files
from swarmstudio.errors import Refused
from swarmstudio.text import shorten


def hold(team: Team, cases: Sequence[Case], user: User | None) -> None:
    """In the transaction that stores the cases. A file that is new to the team must be one that the user may see."""
    if named := {id for case in cases for id in case.files_of()}:
        _lock(team)
        new = named - {str(key) for key in _held(team).values_list("key", flat=True)}
        files.keep_for_cases(team, [_seen_by(user, id) for id in sorted(new)])


@transaction.atomic
def release(team: Team) -> None:
    if _held(team).exists():
        _lock(team)
        saved = [each.case for each in team.cases.filter(document__contains='"files"')]
        running = [case for evaluation in team.evals.filter(ended=None) for case in evaluation.cases]
        _held(team).exclude(key__in={id for case in (*saved, *running) for id in case.files_of()}).delete()


def release_all() -> None:
    for team in Team.objects.filter(id__in=StoredFile.objects.filter(of_cases=True).values("team")).only("id"):
        release(team)


def name_of(user: User, id: str) -> str | None:
    try:
        return files.file_or_404(user, id).name
    except Http404:
        return None


def _seen_by(user: User | None, id: str) -> StoredFile:
    try:
        if user and str((found := files.file_or_404(user, id)).key) == id:
            return found
    except Http404:
        pass
    advice = "Attach it in the case's form, or upload it to /api/v1/files and give its id."
    raise Refused(f"A case names the file “{shorten(id, 100)}”, and you have none with that id. {advice}")


def _held(team: Team) -> QuerySet[StoredFile]:
    return StoredFile.objects.filter(team=team, of_cases=True)


def _lock(team: Team) -> None:
    Team.objects.select_for_update(no_key=True).values("id").get(id=team.id)
