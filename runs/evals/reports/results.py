"""An eval's grid: its cases against its columns."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from runs.evals.cases.case import Case
from runs.evals.models import Column, Eval, Trial
from runs.evals.reports.rates import Comparison, Rate, compare
from runs.evals.running.trials import add_up
from swarmstudio.engine.state.records import whole_sum

_CUT_SHORT = "The eval was stopped before this run was checked."


@dataclass(frozen=True)
class PassCount:
    trials: Sequence[Trial]

    @cached_property
    def counted(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.status in Trial.COUNTED]

    @property
    def done(self) -> int:
        return sum(trial.status in Trial.DONE for trial in self.trials)

    @property
    def uncounted(self) -> int:
        """Those that were tried, and say nothing about the team. A stop leaves those that it cut short."""
        return sum(self.why_uncounted.values())

    @cached_property
    def why_uncounted(self) -> dict[str, int]:
        ended = [trial for trial in self.trials if trial.status in (Trial.Status.UNCOUNTED, Trial.Status.STOPPED)]
        causes = (trial.why_uncounted or _CUT_SHORT for trial in ended if trial.why_uncounted or trial.run_ids)
        return dict(Counter(causes).most_common())

    @cached_property
    def rate(self) -> Rate:
        return _rate(self.counted)

    @property
    def mean_seconds(self) -> float | None:
        ran = [trial.seconds for trial in self.counted if trial.run_ids]
        return fmean(ran) if ran else None

    @property
    def cost(self) -> float | None:
        """Of every run that was started, counted or not."""
        return whole_sum(
            [trial.cost for trial in self.trials if trial.run_ids and trial.status != Trial.Status.RUNNING]
        )

    @property
    def mean_cost(self) -> float | None:
        costs = [trial.cost for trial in self.counted if trial.run_ids]
        return None if (cost := whole_sum(costs)) is None else cost / len(costs)

    @property
    def judge_cost(self) -> float | None:
        return whole_sum([trial.judge_cost for trial in self.trials if trial.score or trial.judge_cost])

    @property
    def failed_checks(self) -> list[tuple[str, int]]:
        return Counter(failure["check"] for trial in self.counted for failure in trial.failures).most_common()


@dataclass(frozen=True)
class Cell(PassCount):
    column: Column
    comparison: Comparison | None  # with the baseline, which itself has none
    baseline_counted: bool  # whether the baseline has a result to compare with


@dataclass(frozen=True)
class CaseRow:
    number: int
    case: Case
    cells: list[Cell]


@dataclass(frozen=True)
class Results:
    eval: Eval
    baseline: Column
    rows: list[CaseRow]
    totals: list[Cell]  # of each column
    overall: PassCount

    @property
    def dry_run(self) -> bool:
        return any(total.column.dry_run for total in self.totals)

    @property
    def rubrics_left_out(self) -> bool:
        return not self.eval.judge and any(row.case.rubric for row in self.rows)


def results(evaluation: Eval, baseline_id: str = "") -> Results:
    columns = list(evaluation.columns.select_related("version").defer("version__document"))
    baseline = next((column for column in columns if str(column.id) == baseline_id), columns[0])
    trials = with_costs(evaluation.trials.all())
    by_case: defaultdict[int, list[Trial]] = defaultdict(list)
    for trial in trials:
        by_case[trial.case_number].append(trial)
    rows = [
        CaseRow(number, case, _cells(by_case[number], columns, baseline))
        for number, case in enumerate(evaluation.cases, 1)
    ]
    return Results(evaluation, baseline, rows, _cells(trials, columns, baseline), PassCount(trials))


def with_costs(trials: Iterable[Trial]) -> list[Trial]:
    """A trial that a stop cut short is added up now, because its run was still spending at the stop."""
    found = list(trials)
    for trial in found:
        if trial.status == Trial.Status.STOPPED and trial.run_ids:
            add_up(trial)
    return found


def _cells(trials: list[Trial], columns: list[Column], baseline: Column) -> list[Cell]:
    of = {column: [trial for trial in trials if trial.column_id == column.id] for column in columns}
    counted = bool(PassCount(of[baseline]).counted)
    return [
        Cell(of[column], column, None if column == baseline else _compare(of[column], of[baseline]), counted)
        for column in columns
    ]


def _compare(trials: list[Trial], baseline: list[Trial]) -> Comparison:
    """Over the tries that both have finished: a column must not look better for having had the easier cases."""
    pairs = [pair for pair in zip(trials, baseline, strict=True) if all(one.status in Trial.COUNTED for one in pair)]
    return compare(_rate([pair[0] for pair in pairs]), _rate([pair[1] for pair in pairs]))


def _rate(counted: Sequence[Trial]) -> Rate:
    return Rate(sum(trial.status == Trial.Status.PASSED for trial in counted), len(counted))
