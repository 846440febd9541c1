import json
import sys
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand
from django.db import transaction
from django.http import Http404
from rich.console import Console

from designer.gallery.argument import team_document
from designer.models import Document
from runs import actions
from runs.access import thread_or_404
from runs.models import Run
from runs.representation import run_json
from runs.store.files import NewFile
from runs.terminal import arguments, interrupts, questions
from runs.terminal.screen import DRY_RUN_NOTE, Screen
from runs.worker.local import LocalWorker
from swarmstudio.accounts import people
from swarmstudio.engine import teamfile
from swarmstudio.engine.graph import Graph
from swarmstudio.errors import Refused
from swarmstudio.files import read_path

FRAME_SECONDS = 0.05
EXIT_CODES = {"completed": 0, "failed": 1, "cancelled": 1, "waiting": 3}


class Command(BaseCommand):
    help = "Run a team file or a template, live in the terminal."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("team", metavar="TEAM", help="a team file, or a template's name")
        parser.add_argument("task", metavar="TASK")
        parser.add_argument("--model", metavar="M", help="use this for every model in the team: connection/model")
        parser.add_argument("--input", action="append", default=[], metavar="K=V", help="one of the team's inputs")
        parser.add_argument("--file", action="append", default=[], metavar="PATH", help="attach a file to the task")
        parser.add_argument("--thread", metavar="ID", help="continue this thread")
        parser.add_argument("--user", metavar="U", help="whose run it is (default: the first admin)")
        parser.add_argument("--json", action="store_true", help="print only the run's JSON; the rest goes to stderr")

    def handle(self, *args: Any, **options: Any) -> None:
        interrupts.raise_on_signals()
        screen = Screen(Console(stderr=options["json"], soft_wrap=True))
        document = team_document(options["team"])
        inputs = _inputs(options, document, screen)
        with LocalWorker([screen]) as worker:
            run = _start(options, document, inputs)
            try:
                _follow(run, worker, screen)
            except (KeyboardInterrupt, SystemExit):  # rich exits when whoever read our output has gone
                actions.cancel_run(run, run.owner)
                _watch(run, worker, screen)
        screen.conclude(run)
        if options["json"]:
            self.stdout.write(json.dumps(run_json(run), indent=2))
        sys.exit(EXIT_CODES.get(run.status, 1))


def _inputs(options: dict[str, Any], document: Document, screen: Screen) -> dict[str, str]:
    """Only a person is asked for those left out: what is piped in is meant for the run's own questions."""
    inputs = arguments.inputs_of(options["input"])
    if sys.stdin and sys.stdin.isatty() and not options["thread"]:
        with suppress(EOFError):  # the run is then refused, naming what is missing
            for name, about in Graph(teamfile.parse(document)).required_inputs.items():
                inputs[name] = inputs.get(name) or questions.ask_input(screen, name, about)
    return inputs


@transaction.atomic
def _start(options: dict[str, Any], document: Document, inputs: dict[str, str]) -> Run:
    user = people.named(options["user"])
    try:
        thread = thread_or_404(user, options["thread"]) if options["thread"] else None
    except Http404:
        raise Refused(f"{user.username} has no thread {options['thread']!r}.") from None
    version = arguments.version_of(document, user, thread.team if thread else None)
    files = [NewFile(path.name, read_path(path)) for path in map(Path, options["file"])]
    given = {"model": options["model"], "inputs": inputs, "thread": thread, "files": files}
    return actions.start_run(user, version, options["task"], source="command", **given)


def _follow(run: Run, worker: LocalWorker, screen: Screen) -> None:
    if run.dry_run:
        screen.say(DRY_RUN_NOTE, "yellow")
    _watch(run, worker, screen)
    while run.status == Run.Status.WAITING:
        try:
            actions.answer_run(run, run.owner, questions.ask(screen, run.pending[0]))
        except Refused as refused:
            screen.say(refused.message, "red")
        except EOFError:
            screen.say("There is no input to answer from. The run waits under “Needs you” in the studio.")
            return
        # It may have been answered in the studio meanwhile.
        worker.take(run)
        _watch(run, worker, screen)


def _watch(run: Run, worker: LocalWorker, screen: Screen) -> None:
    while not worker.wait(FRAME_SECONDS):
        screen.draw()
    screen.draw()
    run.refresh_from_db()
