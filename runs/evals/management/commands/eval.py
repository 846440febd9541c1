import json
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand
from django.db import transaction
from rich.console import Console

from designer.gallery.argument import team_document
from runs.evals import actions
from runs.evals import arguments as eval_arguments
from runs.evals.cases import casefile, mismatch
from runs.evals.models import Eval
from runs.evals.reports import junit, terminal
from runs.evals.reports.representation import results_json
from runs.evals.reports.results import results
from runs.evals.running.plan import Plan, Size, models_of, usual_judge
from runs.store import files
from runs.terminal import arguments, interrupts
from runs.terminal.output import plain_console
from runs.terminal.screen import DRY_RUN_NOTE
from runs.worker.local import LocalWorker
from swarmstudio.accounts import people
from swarmstudio.engine.graph import Graph
from swarmstudio.errors import Refused

_SECONDS_TO_STOP = 10


class Command(BaseCommand):
    help = "Run a team's cases, and exit 1 if one fails."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("team", metavar="TEAM", help="a team file, or a template's name")
        add("cases", metavar="CASES", help="a YAML, JSON or CSV file, or a template's name for its cases")
        add("--model", action="append", metavar="M", help="use this for every model in the team; repeat it to compare")
        eval_arguments.add_options(parser)
        add("--user", metavar="U", help="whose runs they are (default: the first admin)")
        add("--json", action="store_true", help="print only the results' JSON; the rest goes to stderr")
        add("--junit", type=Path, metavar="PATH", help="also write the results there as JUnit XML")

    def handle(self, *args: Any, **options: Any) -> None:
        interrupts.raise_on_signals()
        notes = plain_console(stderr=True)
        found = eval_arguments.read_cases(options["cases"])
        # Emptied now, so that a path that cannot be written costs no runs and an old report is never taken for new.
        _write(options["junit"], b"")
        with LocalWorker() as worker:
            evaluation = _start(found, options, notes)
            try:
                terminal.carry_out(evaluation, notes)
            except KeyboardInterrupt:
                actions.stop_eval(evaluation, evaluation.owner)
            worker.wait(_SECONDS_TO_STOP)
        evaluation.refresh_from_db()
        outcome = results(evaluation)
        _write(options["junit"], junit.write(outcome))
        if options["json"]:
            self.stdout.write(json.dumps(results_json(outcome), indent=2))
        terminal.tell(outcome, Console(stderr=options["json"], highlight=False))
        passed, total, least = outcome.overall.rate.passed, len(outcome.overall.trials), options["min_pass_rate"]
        sys.exit(0 if eval_arguments.is_enough(passed, total, evaluation.stopped, least) else 1)


def _write(path: Path | None, report: bytes) -> None:
    try:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(report)
    except OSError as error:
        raise Refused(f"{path} cannot be written: {error.strerror}.") from None


@transaction.atomic
def _start(found: casefile.CaseFile, options: dict[str, Any], notes: Console) -> Eval:
    user = people.named(options["user"])
    version = arguments.version_of(team_document(options["team"]), user)
    models = options["model"] or [""]
    needs_judge = any(case.rubric for case in found.cases) and not options["no_rubrics"]
    judge = (options["judge"] or usual_judge(user, models_of(user, version, models[0]))) if needs_judge else ""
    cases = eval_arguments.with_uploads(found.cases, options["cases"], lambda file: files.upload(user, file).key)
    plan = Plan(cases, [version], models, options["repeat"], judge, options["real_tools"])
    evaluation = actions.start_eval(user, plan, here=True)
    graph = Graph(version.spec)
    for warning in [*found.notes, *(text for case in found.cases for text in mismatch.warnings(case, graph))]:
        notes.print(warning, style="yellow")
    if evaluation.columns.filter(dry_run=True).exists():
        notes.print(DRY_RUN_NOTE, style="yellow")
    notes.print(f"{Size(plan.cases, len(plan.columns), plan.repeat)}.")
    if judge:
        notes.print(f"Rubric scores are the opinion of {judge}.")
    return evaluation
