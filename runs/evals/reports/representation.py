"""Evals as programs see them."""

from runs.evals.models import Column, Eval, Trial
from runs.evals.reports.results import Cell, PassCount, Results
from swarmstudio.engine.events import Json


def eval_json(evaluation: Eval) -> Json:
    return {
        "id": str(evaluation.id),
        "team": str(evaluation.team_id),
        "url": evaluation.get_absolute_url(),
        "status": evaluation.status,
        "stop_reason": evaluation.stop_reason or None,
        "repeat": evaluation.repeat,
        "judge": evaluation.judge or None,
        "real_tools": evaluation.real_tools,
        "created": evaluation.created.isoformat(),
        "ended": evaluation.ended.isoformat() if evaluation.ended else None,
    }


def results_json(results: Results) -> Json:
    return {
        **eval_json(results.eval),
        **_tally(results.overall),
        "planned": len(results.overall.trials),
        "judge_cost": results.overall.judge_cost,
        "rubrics_left_out": results.rubrics_left_out,
        "columns": [_cell(total) for total in results.totals],
        "cases": [
            {
                "name": row.case.title,
                "case": row.case.document(),
                **_tally(PassCount([trial for cell in row.cells for trial in cell.trials])),
                "cells": [{**_cell(cell), "trials": list(map(_trial, cell.trials))} for cell in row.cells],
            }
            for row in results.rows
        ],
    }


def _tally(tally: PassCount) -> Json:
    return {
        "passed": tally.rate.passed,
        "total": tally.rate.total,
        "uncounted": tally.uncounted,
        "pass_rate": tally.rate.share,
        "interval": list(tally.rate.interval),
        "cost": tally.cost,
        "mean_seconds": tally.mean_seconds,
        "failed_checks": dict(tally.failed_checks),
    }


def _column(column: Column) -> Json:
    return {"version": column.version.number, "model": column.model or None, "dry_run": column.dry_run}


def _cell(cell: Cell) -> Json:
    return {**_column(cell.column), **_tally(cell), "comparison": cell.comparison}


def _trial(trial: Trial) -> Json:
    return {
        "status": trial.status,
        "runs": trial.run_ids,
        "failures": trial.failures,
        "why_uncounted": trial.why_uncounted or None,
        "opinion": {"score": trial.score, "reason": trial.opinion} if trial.score else None,
        "seconds": trial.seconds,
        "cost": trial.cost,
    }
