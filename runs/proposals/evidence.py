"""What a model is shown of a failure, and which cases are kept from it so that they can test its fix."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.http import Http404

from designer.models import Team
from runs import findings
from runs.access import run_or_404
from runs.evals.access import eval_or_404
from runs.evals.cases.case import Case
from runs.evals.models import Trial
from runs.routing.report import RouteReport
from runs.store import log
from swarmstudio.errors import Refused
from swarmstudio.text import letters_of, shorten

MOST_SHOWN = 8
_LONGEST_TEXT = 600
_LONGEST_PATH = 30


@dataclass(frozen=True)
class ShownFailure:
    messages: Sequence[str]
    facts: dict[str, Any]


@dataclass(frozen=True)
class Evidence:
    shown: list[ShownFailure]
    failed: list[ShownFailure]  # those too that the model is not shown
    judge: str = ""

    @property
    def text(self) -> str:
        told = [
            {"messages": [shorten(text, _LONGEST_TEXT) for text in each.messages], **each.facts} for each in self.shown
        ]
        return "\n".join(json.dumps(each, ensure_ascii=False) for each in told)

    def unseen(self, cases: Sequence[Case]) -> list[Case]:
        """The cases that share no message with what is shown, those that failed first."""
        seen, failed = (
            {letters_of(text) for each in some for text in each.messages} for some in (self.shown, self.failed)
        )
        unseen = [case for case in cases if seen.isdisjoint(map(letters_of, case.messages))]
        return sorted(unseen, key=lambda case: letters_of(case.task) not in failed)


def gather(team: Team, user: User, source: str) -> Evidence:
    """`source` is `eval:ID`, `routes:ID` for a route test, or `run:ID` for a run's findings."""
    kind, _, key = source.partition(":")
    try:
        evidence = _READERS[kind](team, user, UUID(key))
    except (KeyError, ValueError):
        raise Http404("There is no such eval, route test or run.") from None
    if not evidence.shown:
        raise Refused("Nothing failed there, so there is nothing to fix.", code="nothing_to_fix")
    return evidence


def _halved(failed: list[ShownFailure]) -> Evidence:
    return Evidence(failed[::2][:MOST_SHOWN], failed)


def _of_eval(team: Team, user: User, eval_id: UUID) -> Evidence:
    """The failures of its newest version that has any."""
    evaluation = eval_or_404(user, eval_id, team=team)
    trials = evaluation.trials.filter(status=Trial.Status.FAILED).order_by("-column__version__number", "case_number")
    newest = trials.values_list("column__version", flat=True).first()
    rows = trials.filter(column__version=newest).values_list("case_number", "failures", "run__node_history")
    failed = {
        number: ShownFailure(
            evaluation.cases[number - 1].messages,
            {
                "path": (path or [])[:_LONGEST_PATH],
                "failed": [shorten(each["message"], _LONGEST_TEXT) for each in failures],
            },
        )
        for number, failures, path in rows
    }
    return replace(_halved(list(failed.values())), judge=evaluation.judge)


def _of_route_test(team: Team, user: User, test_id: UUID) -> Evidence:
    test = team.route_tests.filter(id=test_id, owner=user).first()
    if test is None:
        raise Http404("There is no such route test.")
    wrong = sorted((case.now for case in RouteReport(test).cases if not case.now.right), key=lambda each: each.expected)
    return _halved(
        [
            ShownFailure(
                each.case.case.messages, {"agent": each.agent, "chose": each.got, "should_choose": each.expected}
            )
            for each in wrong
        ]
    )


def _of_run(team: Team, user: User, run_id: UUID) -> Evidence:
    run = run_or_404(user, run_id)
    if run.team_id != team.id:
        raise Http404("This team has no such run.")
    found = [f"{each.title}: {each.message}" for each in findings.find(*log.graph_and_state(run))[:MOST_SHOWN]]
    failed = [ShownFailure([run.task], {"path": run.node_history[:_LONGEST_PATH], "findings": found})] if found else []
    return Evidence(failed, failed)


_READERS = {"eval": _of_eval, "routes": _of_route_test, "run": _of_run}
