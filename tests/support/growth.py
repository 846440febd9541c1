"""More of everything that piles up around a team, copied from one of its runs so that thousands take seconds."""

import copy
from uuid import uuid4

from django.contrib.auth.models import User
from django.db import transaction

from designer import actions as teams
from designer.documents import actions as documents
from designer.models import Share
from runs.evals.cases.case import Case
from runs.evals.models import SavedCase
from runs.models import EventRow, EventText, ExchangeRow, Memory, Run, Tag, Thread
from runs.notifications.models import Delivery
from runs.review.models import Review
from runs.routing.models import Correction


def copy_of(row, **changes):
    made = copy.copy(row)
    made.pk, made._state.adding = row._meta.pk.get_default(), True
    for name, value in changes.items():
        setattr(made, name, value)
    return made


@transaction.atomic
def add_runs(run, count):
    """`run` has ended, and is the first of its thread. Each copy of a guest's run has a guest of its own."""
    guests = [run.guest and uuid4().hex for _ in range(count)]
    threads = Thread.objects.bulk_create(copy_of(run.thread, guest=guest, length=1) for guest in guests)
    runs = Run.objects.bulk_create(copy_of(run, thread=thread, guest=thread.guest) for thread in threads)
    for model in (EventRow, EventText, Tag):
        rows = list(model.objects.filter(run=run))
        model.objects.bulk_create(copy_of(row, run=made) for made in runs for row in rows)
    ExchangeRow.objects.bulk_create(
        copy_of(row, run=made, thread=made.thread) for row in run.exchanges.all() for made in runs
    )
    return runs


@transaction.atomic
def add_corrections(runs, agent, target):
    """Each with its case, a review and a remembered fact."""
    team, owner = runs[0].team, runs[0].owner
    cases = SavedCase.objects.bulk_create(
        SavedCase(team=team, document=Case(task=f"About {run.id}.", route=f"{agent} -> {target}").model_dump_json())
        for run in runs
    )
    Correction.objects.bulk_create(
        Correction(team=team, run=run, turn=1, agent=agent, next=target, case=case, author=owner, example=str(run.id))
        for run, case in zip(runs, cases, strict=True)
    )
    Review.objects.bulk_create(Review(run=run, reviewer=owner, verdict="bad") for run in runs)
    Memory.objects.bulk_create(Memory(owner=owner, team=team, key=str(run.id), value="Likes tea.") for run in runs)


def add_deliveries(subscription, runs):
    Delivery.objects.bulk_create(
        Delivery(subscription=subscription, run=run, event="run.ended", status="delivered", attempts=1) for run in runs
    )


@transaction.atomic
def add_teams(team, count):
    """And as many versions of this one, colleagues to share it with, and collections."""
    owner, document = team.owner, team.document
    for _ in range(count):
        word = uuid4().hex
        teams.create_team(owner, document | {"name": word}, publish=True)
        teams.freeze(team, owner, document | {"description": word})
        Share.objects.create(team=team, user=User.objects.create(username=word), can_edit=True)
        documents.attach(documents.create_collection(owner, word), owner, team)
