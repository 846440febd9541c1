"""Cases belong to their team. An eval is made of runs, so it is seen by those who may see them."""

from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from designer.access import teams_for
from runs.evals.models import Eval


def evals_for(user: User) -> QuerySet[Eval]:
    evals = Eval.objects.filter(team__in=teams_for(user))
    return evals if user.is_staff else evals.filter(owner=user)


def eval_or_404(user: User, id: UUID, **narrowing: object) -> Eval:
    return get_object_or_404(evals_for(user).select_related("team"), id=id, **narrowing)
