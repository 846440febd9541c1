import sys
import time
from argparse import ArgumentParser
from collections import Counter
from contextlib import suppress
from typing import Any

from django.core.management import BaseCommand

from designer.gallery.argument import team_text
from runs.evals import arguments
from runs.store.files import NewFile
from runs.terminal import interrupts
from runs.terminal.output import printable
from runs.terminal.remote import RemoteStudio
from swarmstudio.engine import teamfile
from swarmstudio.engine.events import Json
from swarmstudio.errors import Refused

_POLL_SECONDS = 1
_MOST_FAILURES = 20


class Command(BaseCommand):
    help = "Publish a team file to the studio at SWARMSTUDIO_URL; with --cases, only if they pass there."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("team", metavar="TEAM", help="a team file that has a slug")
        parser.add_argument("--cases", metavar="FILE", help="a YAML, JSON or CSV file of cases to run first")
        arguments.add_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        interrupts.raise_on_signals()
        text = _read_team(options["team"])
        body, studio = {"file": text} | self._eval_options(options), RemoteStudio()
        staged = studio.send("POST", "/pushes", json=body)
        team, number = staged["team"], staged["version"]
        for warning in staged["warnings"]:
            self.stderr.write(printable(f"Warning: {warning}"))
        if staged["obstacles"]:
            causes = [f"v{number} could not run, so it was not published.", *map(printable, staged["obstacles"])]
            raise Refused("\n".join(causes))
        if staged["eval"] and not self._passes(studio, staged["eval"], options["min_pass_rate"]):
            kept = f"v{team['version']} stays published" if team["version"] else "Nothing is published"
            self.stdout.write(f"Too few runs of v{number} passed. {kept}.")
            sys.exit(1)
        if team["version"] == number:
            self.stdout.write(f"Nothing changed: {team['slug']} is at v{number}.")
            return
        # Of two pipelines, the slower must not undo the faster one, nor anyone's going back.
        path = f"/teams/{team['id']}?published={team['version'] or 0}"
        published = studio.send("PUT", path, content=text.encode())
        self.stdout.write(f"Published {team['slug']} as v{published['version']}: {studio.address}{team['url']}")

    def _eval_options(self, options: dict[str, Any]) -> Json:
        if options["cases"] is None:
            if options["min_pass_rate"] is not None:
                raise Refused("--min-pass-rate needs --cases: with no cases, nothing would be checked.")
            return {}
        found = arguments.read_cases(options["cases"])
        for note in found.notes:
            self.stderr.write(printable(note))
        cases = arguments.with_uploads(found.cases, options["cases"], _upload)
        return {
            "cases": [case.document() for case in cases],
            "judge": "" if options["no_rubrics"] else options["judge"],
            "repeat": options["repeat"],
            "real_tools": options["real_tools"],
        }

    def _passes(self, studio: RemoteStudio, results: Json, least: float | None) -> bool:
        self.stdout.write(f"Running the cases: {studio.address}{results['url']}")
        self.stdout.flush()
        if any(column["dry_run"] for column in results["columns"]):
            self.stderr.write("Warning: they run on dry-run, which is no language model.")
        try:
            while results["status"] == "running":
                time.sleep(_POLL_SECONDS)
                results = studio.read(f"/evals/{results['id']}")
        except KeyboardInterrupt:
            with suppress(Refused):
                studio.send("POST", f"/evals/{results['id']}/cancel", timeout=5)
            raise
        for failure, count in _failures(results).most_common(_MOST_FAILURES):
            self.stdout.write(printable(f"- {failure} ({count}×)"))
        why = results["stop_reason"] or ""
        self.stdout.write(printable(f"{results['passed']} of {results['planned']} runs passed. {why}").strip())
        return arguments.is_enough(results["passed"], results["planned"], results["status"] != "completed", least)


def _upload(file: NewFile) -> object:
    return RemoteStudio().send("POST", "/files", files={"file": (file.name, file.data)})["id"]


def _read_team(argument: str) -> str:
    """Mistakes are found here, where they can be told with the file's name and line."""
    try:
        teamfile.load_whole(text := team_text(argument))
    except teamfile.TeamFileError as error:
        raise Refused(error.in_file(argument)) from None
    return text


def _failures(results: Json) -> Counter[str]:
    found: Counter[str] = Counter()
    for case in results["cases"]:
        for trial in (trial for cell in case["cells"] for trial in cell["trials"]):
            causes = [trial["why_uncounted"]] if trial["why_uncounted"] else [f["message"] for f in trial["failures"]]
            found.update(f"{case['name']}: {cause}" for cause in causes)
    return found
