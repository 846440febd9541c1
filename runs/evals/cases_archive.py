"""A team's cases with their files, as a zip that another studio imports and `swarmstudio eval` runs once unpacked."""

import io
import zipfile
import zlib
from functools import cache
from itertools import count
from pathlib import PurePosixPath

from django.contrib.auth.models import User

from designer.models import Team
from runs.evals.cases import casefile
from runs.store import files
from swarmstudio.errors import Refused
from swarmstudio.text import shorten

CASES = "cases.yaml"
MOST_UNPACKED_MB = 100


def write(team: Team, user: User) -> bytes:
    out, numbers = io.BytesIO(), count(1)
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        @cache
        def path_of(id: str) -> str:
            path = f"files/{next(numbers)}/{files.file_or_404(user, id).name}"
            archive.writestr(path, files.download(user, id).content)
            return path

        cases = [saved.case.with_files(path_of) for saved in team.cases.all()]
        archive.writestr(CASES, casefile.write(cases, "yaml"))
    return out.getvalue()


def read(data: bytes, team: Team, user: User) -> casefile.CaseFile:
    """Its files become uploads of the user, except those that the team's cases already have."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_MB * 1_000_000:
                raise Refused(f"The zip holds more than {MOST_UNPACKED_MB} MB.", 413, "too_large")

            @cache
            def id_of(path: str) -> str:
                file = files.NewFile(PurePosixPath(path).name, _member(archive, path))
                return str((files.of_cases_like(team, file) or files.upload(user, file)).key)

            found = casefile.read(_member(archive, CASES), CASES)
            return casefile.CaseFile([case.with_files(id_of) for case in found.cases], found.notes)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise Refused("The zip is damaged, or is locked with a password.") from None


def _member(archive: zipfile.ZipFile, path: str) -> bytes:
    try:
        member = archive.getinfo(path)
    except KeyError:
        raise Refused(f"The zip has no file {shorten(path, 100)}.") from None
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack with no limit
        raise Refused(f"{shorten(path, 100)} is compressed in an unusual way. Zip it again with Deflate.")
    with archive.open(member) as opened:
        return opened.read(member.file_size)
