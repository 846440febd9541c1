"""Who may see a run: whoever started it, and admins."""

from uuid import UUID

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import Http404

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


def thread_or_404(user: User, id: UUID | str) -> Thread:
    try:
        return Thread.objects.get(id=id, owner=user)
    except (Thread.DoesNotExist, ValidationError):
        raise Http404("There is no such thread.") from None
