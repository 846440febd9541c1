"""What the commands that run cases share: their options, their file, and when enough of them passed."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from uuid import UUID

from designer import gallery
from runs.evals.cases import casefile
from runs.evals.cases.case import Case
from runs.store.files import NewFile
from swarmstudio.engine.spec import MAX_FILE_BYTES
from swarmstudio.errors import Refused
from swarmstudio.files import read_path


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--repeat", type=int, default=1, metavar="N", help="run each case N times (default: 1)")
    add("--judge", metavar="M", help="the model that scores rubrics (default: the one that the team runs on)")
    add("--no-rubrics", action="store_true", help="leave the rubrics out")
    add("--real-tools", action="store_true", help="run tools that reach outside, in place of the stand-in replies")
    add("--min-pass-rate", type=_share, metavar="R", help="exit 1 only if less than this share pass, such as 0.9")


def is_enough(passed: int, planned: int, stopped: bool, least: float | None) -> bool:
    """A run that gave no verdict counts against the rate, so that an outage or Ctrl-C is never a success."""
    return passed == planned or (least is not None and not stopped and passed / planned >= least)


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (share := float(text)) <= 1:
            return share
    raise ArgumentTypeError(f"{text} is not a share from 0 to 1, such as 0.9")


def read_cases(argument: str) -> casefile.CaseFile:
    path = Path(argument)
    try:
        if not path.is_file() and (template := gallery.find(argument)):
            return casefile.CaseFile(casefile.parse(template.cases))
        with path.open("rb") as file:
            return casefile.read(file.read(MAX_FILE_BYTES + 1), path.name)
    except OSError as error:
        raise Refused(f"{argument}: the cases file cannot be read: {error.strerror}.") from None
    except Refused as refusal:
        raise Refused(f"{argument}: {refusal.message}") from None


def with_uploads(cases: list[Case], argument: str, upload: Callable[[NewFile], object]) -> list[Case]:
    """Each path becomes the id that `upload` gives. A cases file from elsewhere cannot reach outside its folder."""
    folder = Path(argument).parent.resolve()

    @cache
    def id_of(file: str) -> str:
        with suppress(ValueError):
            return str(UUID(file))
        path = (folder / file).resolve()
        if not path.is_relative_to(folder):
            raise Refused(f"{argument}: {file} is outside the cases file's folder.")
        return str(upload(NewFile(path.name, read_path(path, called=f"{argument}: {file}"))))

    return [case.with_files(id_of) for case in cases]
