"""Every change to cases and evals. Callers find them through `access`, which says who may."""

from collections.abc import Sequence
from itertools import chain

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from designer.access import team_or_404
from designer.models import Team
from runs import actions as run_actions
from runs.evals import case_files
from runs.evals.cases.case import MAX_CASES, Case
from runs.evals.cases.from_run import case_from
from runs.evals.models import Column, Eval, SavedCase, Trial
from runs.evals.running import progress
from runs.evals.running.plan import Plan, check, models_of
from runs.models import Run
from swarmstudio.engine.spec import DRY_RUN
from swarmstudio.errors import Refused
from swarmstudio.jobs import outbox

DELETE_RUN = "evals.delete_run"
_ERASED = Case(task="(erased)")


@transaction.atomic
def add_cases(team: Team, cases: Sequence[Case], guest_key: str = "", user: User | None = None) -> list[SavedCase]:
    """Gives those that were added: a case that the team already has is not added again. `user` gives its files."""
    team.lock()
    held = set(team.cases.values_list("document", flat=True))
    new = [document for document in dict.fromkeys(map(_encode, cases)) if document not in held]
    if (count := team.cases.count() + len(new)) > MAX_CASES:
        raise Refused(f"That would make {count:,} cases; a team holds at most {MAX_CASES:,}.")
    case_files.hold(team, cases, user)
    return SavedCase.objects.bulk_create(
        SavedCase(team=team, document=document, guest_key=guest_key) for document in new
    )


def add_case(team: Team, case: Case, guest_key: str = "", user: User | None = None) -> SavedCase:
    add_cases(team, [case], guest_key, user)
    return team.cases.filter(document=_encode(case))[0]


def make_case(run: Run, user: User) -> SavedCase:
    return add_case(team_or_404(user, run.team_id, edit=True), case_from(run), run.guest_key, user)


@transaction.atomic
def make_cases(runs: Sequence[Run], user: User) -> list[SavedCase]:
    """Gives those that were added. All are added or none."""
    teams = {team_id: team_or_404(user, team_id, edit=True) for team_id in {run.team_id for run in runs}}
    cases = [(run, case_from(run)) for run in runs]
    return [saved for run, case in cases for saved in add_cases(teams[run.team_id], [case], run.guest_key, user)]


@transaction.atomic
def change_case(saved: SavedCase, case: Case, user: User | None = None) -> None:
    case_files.hold(saved.team, [case], user)
    saved.document, saved.case = _encode(case), case
    saved.save(update_fields=["document"])
    case_files.release(saved.team)


def delete_case(saved: SavedCase) -> None:
    saved.delete()
    case_files.release(saved.team)


def erase_cases(team: Team, cases: QuerySet[SavedCase], guest_key: str = "") -> None:
    """Deletes them, with the copies that evals keep of them and the runs that those evals made of them.

    With `guest_key`, so go the copies of that guest's cases that have since been changed or deleted.
    """
    messages = {tuple(saved.case.messages) for saved in cases}
    cases.delete()
    if not (messages or guest_key):
        return
    remaining = {tuple(saved.case.messages) for saved in team.cases.all()}  # one that says the same keeps its results
    if not (messages := messages - remaining) and not guest_key:
        return
    evaluations = team.evals.all() if messages else team.evals.filter(documents__contains=guest_key)
    for evaluation in evaluations.iterator(20):
        copies = dict(enumerate(evaluation.cases_and_guest_keys, 1))
        numbers = [
            number
            for number, (case, key) in copies.items()
            if (said := tuple(case.messages)) not in remaining and (said in messages or (key and key == guest_key))
        ]
        if not numbers:
            continue
        stop_eval(evaluation, evaluation.owner, "One of its cases was erased.")
        kept = copies | dict.fromkeys(numbers, (_ERASED, ""))
        Eval.objects.filter(id=evaluation.id).update(documents=Eval.encode(kept.values()))
        trials = evaluation.trials.filter(case_number__in=numbers)
        for run_id in chain.from_iterable(list(trials.values_list("run_ids", flat=True))):
            outbox.add(DELETE_RUN, run_id)
        trials.exclude(status=Trial.Status.STOPPED).update(status=Trial.Status.UNCOUNTED)
        trials.update(failures=[], opinion="", why_uncounted="Its case was erased.")
    case_files.release(team)


def start_eval(user: User, plan: Plan, *, here: bool = False) -> Eval:
    """With `here`, the caller does its job itself, and the workers leave it alone for as long as it does."""
    check(user, plan)
    with transaction.atomic():
        team = plan.versions[0].team
        case_files.hold(team, plan.cases, user)
        guest_keys = dict(team.cases.exclude(guest_key="").values_list("document", "guest_key"))
        evaluation = Eval.objects.create(
            team=team,
            owner=user,
            repeat=plan.repeat,
            judge=plan.judge if any(case.rubric for case in plan.cases) else "",
            real_tools=plan.real_tools,
            documents=Eval.encode((case, guest_keys.get(_encode(case), "")) for case in plan.cases),
        )
        columns = Column.objects.bulk_create(
            Column(eval=evaluation, version=version, model=model, dry_run=DRY_RUN in models_of(user, version, model))
            for version, model in plan.columns
        )
        # A whole round before the next, so that an eval that is stopped has tried everything about equally.
        Trial.objects.bulk_create(
            Trial(eval=evaluation, column=column, case_number=number, attempt=attempt)
            for attempt in range(1, plan.repeat + 1)
            for number in range(1, len(plan.cases) + 1)
            for column in columns
        )
        outbox.add(progress.JOB, evaluation.id, owner=user.id, reserved=here)
    if not here:
        progress.advance(evaluation.id)
    return evaluation


@transaction.atomic
def stop_eval(evaluation: Eval, user: User, why: str = "") -> None:
    """What has been checked stays. The rest counts neither as passed nor as failed."""
    if not Eval.objects.filter(id=evaluation.id, ended=None).update(ended=timezone.now(), stopped=True):
        return
    Eval.objects.filter(id=evaluation.id, stop_reason="").update(stop_reason=why)
    unfinished = evaluation.trials.filter(status__in=Trial.UNFINISHED)
    for run in Run.objects.unfinished().filter(trials__in=unfinished):
        run_actions.cancel_run(run, user)
    unfinished.update(status=Trial.Status.STOPPED)
    outbox.cancel(progress.JOB, evaluation.id)


def delete_eval(evaluation: Eval, user: User) -> None:
    """Its runs stay in the history."""
    stop_eval(evaluation, user)
    evaluation.delete()


def _encode(case: Case) -> str:
    return case.model_dump_json(exclude_defaults=True)
