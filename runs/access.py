"""Who may see a run: whoever started it, and admins."""

from uuid import UUID

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import Http404

from designer.access import teams_for
from designer.models import Team
from runs.models import Run, RunQuerySet, Thread


def runs_for(user: User) -> RunQuerySet:
    return Run.objects.all() if user.is_staff else Run.objects.filter(owner=user)


def run_or_404(user: User, id: UUID | str, act: bool = False) -> Run:
    """With `act`, only its owner: answering a run or continuing its thread uses their secrets and their money."""
    runs = Run.objects.filter(owner=user) if act else runs_for(user)
    try:
        return runs.get(id=id)
    except (Run.DoesNotExist, ValidationError):
        raise Http404("There is no such run.") from None


def teams_of_runs(user: User) -> QuerySet[Team]:
    """The teams whose Runs and Insights tabs the user may open. Admins see every run, so for them it is every team."""
    return Team.objects.filter(deleted_at=None) if user.is_staff else teams_for(user)


def thread_or_404(user: User, id: UUID | str) -> Thread:
    try:
        return Thread.objects.get(id=id, owner=user)
    except (Thread.DoesNotExist, ValidationError):
        raise Http404("There is no such thread.") from None
