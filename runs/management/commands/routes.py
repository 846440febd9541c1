import asyncio
import json
from argparse import ArgumentParser
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand
from rich.console import Console

from designer.connections import catalog
from designer.gallery.argument import team_document
from designer.readiness import require_runnable
from runs.evals.cases import casefile
from runs.evals.cases.casefile import NO_DESK
from runs.evals.reports.rates import Rate, percent
from runs.terminal import arguments
from runs.terminal.output import plain_console, printable
from runs.terminal.screen import DRY_RUN_NOTE
from runs.worker.decisions import Decision, RoutedMessage, decide, entry_of
from swarmstudio.accounts import people
from swarmstudio.engine.events import Json
from swarmstudio.engine.graph import Graph, join_path, level_of
from swarmstudio.engine.spec import DRY_RUN, MAX_FILE_BYTES
from swarmstudio.errors import Refused
from swarmstudio.files import read_path
from swarmstudio.text import counted, shorten


@dataclass(frozen=True)
class _RouteRow:
    task: str
    expected: str | None  # None: no edge should be taken by examples
    decision: Decision
    entry: str

    @property
    def is_right(self) -> bool:
        if self.expected is None:
            return self.decision.by != "examples" or self.decision.got == self.entry
        return self.decision.got == self.expected

    def as_json(self) -> Json:
        decision = self.decision
        told = {"nearest": decision.nearest or None, "problem": decision.problem or None}
        return {"task": self.task, "expected": self.expected or NO_DESK, "got": decision.got, "by": decision.by} | told


class Command(BaseCommand):
    help = "Make only the entry's routing decision for each row of a CSV file, and count the right ones."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("team", metavar="TEAM", help="a team file, or a template's name")
        add("file", metavar="FILE", type=Path, help=f"a CSV file with the columns task and desk (a node, or {NO_DESK})")
        add("--model", metavar="M", help="use this in place of the team's model")
        add("--user", metavar="U", help="who pays for the model calls (default: the first admin)")
        add("--json", action="store_true", help="print only the results' JSON; the rest goes to stderr")

    def handle(self, *args: Any, team: str, file: Path, model: str | None, **options: Any) -> None:
        user, document = people.named(options["user"]), team_document(team)
        graph = Graph(require_runnable(document, user))
        entry = entry_of(graph)
        wanted = _read(file, graph, entry)
        if (name := graph.model(entry, catalog.default_model(user), model)) != DRY_RUN:
            catalog.resolve(name)
        messages = [RoutedMessage(task, examples_only=desk is None) for task, desk in wanted]
        decisions = asyncio.run(decide(user, arguments.version_of(document, user), messages, model))
        rows = [_RouteRow(*row, decision, entry) for row, decision in zip(wanted, decisions, strict=True)]
        calls, problems = sum(decision.model_calls for decision in decisions), {d.problem for d in decisions} - {""}
        if options["json"]:
            counts = {"right": sum(row.is_right for row in rows), "total": len(rows), "model_calls": calls}
            self.stdout.write(json.dumps(counts | {"rows": [row.as_json() for row in rows]}, indent=2))
        _tell(rows, calls, plain_console(stderr=options["json"]))
        notes = {decision.examples_problem for decision in decisions if not decision.nearest} - {""} | problems
        for note in sorted(notes) + [DRY_RUN_NOTE] * bool(calls and name == DRY_RUN):
            plain_console(stderr=True).print(printable(note), style="yellow")
        if problems:
            raise SystemExit(1)


def _read(file: Path, graph: Graph, entry: str) -> list[tuple[str, str | None]]:
    paths = [entry, *(graph.target(entry, edge) for edge in graph.edges(entry, "handoff"))]
    data = read_path(file, MAX_FILE_BYTES)
    try:
        return [(task, _desk(place, desk, paths)) for place, task, desk in casefile.read_desks(data)]
    except Refused as refusal:
        raise Refused(f"{file}: {refusal.message}") from None


def _desk(place: str, desk: str, paths: list[str]) -> str | None:
    meant = (desk, join_path(level_of(paths[0]), desk))
    folded = [name.casefold() for name in meant]
    if found := [path for path in paths if path in meant] or [path for path in paths if path.casefold() in folded]:
        return found[0]
    if desk.casefold() == NO_DESK:
        return None
    choices = ", ".join(dict.fromkeys([*paths, NO_DESK]))
    raise Refused(f"{place}: {paths[0]} has no handoff to “{shorten(desk, 60)}”. A desk is one of: {choices}.")


def _tell(rows: list[_RouteRow], calls: int, out: Console) -> None:
    for row in rows:
        if not row.is_right:
            went = f"went to {row.decision.got} by {row.decision.by}" if row.decision.got else "was not decided"
            out.print(printable(f"“{shorten(row.task, 70)}” {went}; expected {row.expected or NO_DESK}."))
    rate = Rate(sum(row.is_right for row in rows), len(rows))
    low, high = map(percent, rate.interval)
    out.print(f"{rate.passed} of {rate.total} right: {percent(rate.share)} (95% interval {low} to {high}).")
    taught = [row for row in rows if row.decision.by == "examples"]
    right = sum(row.is_right for row in taught)
    out.print(f"Examples decided {len(taught)}, and {right} of those are right. {counted(calls, 'model call')}.")
