"""An eval in the terminal: carried out in this process under a progress bar, and then told."""

import time
from collections import Counter

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from runs.evals.models import Eval, Trial
from runs.evals.reports.rates import percent
from runs.evals.reports.results import CaseRow, PassCount, Results
from runs.evals.running import progress
from runs.terminal.output import printable
from swarmstudio.jobs.runner import JobRunner
from swarmstudio.templatetags.studio import dollars, duration

_TICK_SECONDS = 0.5
_MOST_FAILURES = 5
_COMPARISONS = {
    None: "",
    "better": " That is better than the first model.",
    "worse": " That is worse than the first model.",
    "too_few": " Those are too few runs to tell it from the first model.",
}


def carry_out(evaluation: Eval, console: Console) -> None:
    """Its runs are taken by the `LocalWorker` that the caller has open."""
    bar = Progress(
        BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"), TimeElapsedColumn(), console=console
    )
    unfinished = Eval.objects.filter(id=evaluation.id, ended=None)
    with bar, JobRunner(only=(progress.JOB, evaluation.id)):
        task = bar.add_task("", total=evaluation.trials.count())
        running = True
        while running:
            time.sleep(_TICK_SECONDS)
            running = unfinished.exists()
            done = evaluation.trials.filter(status__in=Trial.DONE)
            bar.update(
                task, completed=done.count(), description=f"{done.filter(status=Trial.Status.FAILED).count()} failed"
            )


def tell(results: Results, console: Console) -> None:
    for position, total in enumerate(results.totals):
        figures = (Column(name, justify="right", no_wrap=True) for name in ("Passed", "95% interval", "Time", "Cost"))
        table = Table("Case", *figures, box=None, pad_edge=False)
        for row in results.rows:
            table.add_row(Text(printable(row.case.title)), *_figures(row.cells[position]))
        if total.column.model:
            console.print(Text(total.column.model, "bold"))
        console.print(table)
        for row in results.rows:
            _tell_failures(row, row.cells[position], console)
        passed = f"{total.rate.passed} of {total.rate.total} runs passed ({percent(total.rate.share)})."
        console.print(Text(f"\n{passed}{_COMPARISONS[total.comparison]}", "bold"))
        for why, count in list(total.why_uncounted.items())[:_MOST_FAILURES]:
            console.print(Text.assemble((f"Not counted ({count}×): ", "yellow"), printable(why)), soft_wrap=True)
    if results.eval.stopped:
        why = printable(results.eval.stop_reason)
        console.print(Text(f"The eval was stopped before its end. {why}".strip(), "yellow"), soft_wrap=True)


def _figures(tally: PassCount) -> list[Text | str]:
    low, high = map(percent, tally.rate.interval)
    passed = Text(f"{tally.rate.passed}/{tally.rate.total}", "red" if tally.rate.failed else "green")
    return [passed, f"{low} to {high}", duration(tally.mean_seconds), dollars(tally.mean_cost)]


def _tell_failures(row: CaseRow, tally: PassCount, console: Console) -> None:
    found = Counter((failure["check"], failure["message"]) for trial in tally.counted for failure in trial.failures)
    if found:
        console.print(Text(f"\n{printable(row.case.title)}", "bold"))
    for (check, message), count in found.most_common(_MOST_FAILURES):
        console.print(Text.assemble((f"  {check} ({count}×): ", "red"), printable(message)), soft_wrap=True)
    if len(found) > _MOST_FAILURES:
        console.print(f"  and {len(found) - _MOST_FAILURES} more; --json has them all.")
