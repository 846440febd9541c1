"""The files that runs are given and make: keeping them within their limits, and finding them for those who may."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Max, Q
from django.http import Http404, HttpResponse
from django.utils import timezone

from designer.access import teams_for
from designer.models import Team
from runs.access import Actor, Guest, TeamActor, runs_for
from runs.models import Run, StoredFile
from swarmstudio.content import store as content
from swarmstudio.engine.events import FileRef
from swarmstudio.errors import Refused
from swarmstudio.files import check_attached, check_made, describe
from swarmstudio.readers import MAX_BYTES
from swarmstudio.web.requests import attachment

MAX_REQUEST_BYTES = MAX_BYTES + 1_000_000  # one file, and the form around it
UNUSED_FOR = timedelta(days=1)
ONLY_FILES = "(See the attached files.)"  # the task of a message that has no text

_NOT_CACHED = {"Cache-Control": "private, no-store"}


@dataclass(frozen=True)
class NewFile:
    name: str
    data: bytes

    @classmethod
    def uploaded(cls, upload: "UploadedFile[bytes]") -> "NewFile":
        return cls(upload.name or "", upload.read(MAX_BYTES + 1))


GivenFile = NewFile | UUID | str  # the last two are the id of a stored file


@dataclass(frozen=True)
class Unsaved:
    row: StoredFile
    data: bytes | None = None  # None: it is stored already


def upload(actor: User | TeamActor, file: NewFile) -> StoredFile:
    """Keeps it for `UNUSED_FOR`, unless a run is given it."""
    new = _new(file)
    new.row.user, new.row.team = (actor, None) if isinstance(actor, User) else (None, actor.team)
    with transaction.atomic():
        _save([new], actor.id if isinstance(actor, User) else actor.team.owner_id)
    return new.row


def file_or_404(actor: Actor, id: UUID | str) -> StoredFile:
    """One of a run that the actor sees, an upload of their own, or one of the cases of a user's team.

    A guest gets only what `for_guests` lists for a run of theirs.
    """
    try:
        rows = StoredFile.objects.filter(key=UUID(str(id)))
    except ValueError:
        rows = StoredFile.objects.none()
    of_their_runs = Q(run__in=runs_for(actor).filter(id__in=rows.values("run")))
    if isinstance(actor, Guest):
        for row in rows.filter(of_their_runs):
            if row.run_id and reference(row) in for_guests(row.run_id):
                return row
        raise Http404("There is no such file.")
    if isinstance(actor, User):
        own = Q(run=None, user=actor) | Q(of_cases=True, team__in=teams_for(actor))
    else:
        own = Q(run=None, of_cases=False, team=actor.team)
    if found := rows.filter(own | of_their_runs).first():
        return found
    raise Http404("There is no such file. One that no run is given is deleted after a day.")


def download(actor: Actor, id: UUID | str) -> HttpResponse:
    """Always as bytes to save, whatever its type. Give its view a sandbox too."""
    found = file_or_404(actor, id)
    data = data_of(found.key)
    if data is None:
        raise Http404("There is no such file.")
    return HttpResponse(data, "application/octet-stream", headers=attachment(found.name) | _NOT_CACHED)


def gather(actor: Actor, given: Sequence[GivenFile]) -> list[Unsaved]:
    """Checks the files of a message, for `attach`."""
    check_attached(len(given))
    found = [_new(file) if isinstance(file, NewFile) else Unsaved(file_or_404(actor, file)) for file in given]
    return list({file.row.key: file for file in found}.values())


def attach(run: Run, files: Sequence[Unsaved]) -> None:
    """In the transaction that stores the run. An upload now lasts as long as the runs that have it."""
    _save([Unsaved(_copy(file.row, run, 0), file.data) for file in files], run.owner_id)
    StoredFile.objects.filter(run=None, of_cases=False, key__in=[file.row.key for file in files]).delete()


def inherit(fork: Run, source: Run, events: int) -> None:
    """A fork has its source's attachments, and what was made within the first `events` of the log."""
    rows = source.files.filter(seq__lt=events).order_by("id")
    _save([Unsaved(_copy(row, fork, row.seq)) for row in rows], fork.owner_id)


def make(run: Run, file: NewFile, returned: bool = False) -> StoredFile:
    """It takes the place of an earlier one of that name, which a fork from before now still has."""
    new = _new(file)
    new.row.returned = returned
    return _add_made(run, new)


@transaction.atomic
def _add_made(run: Run, new: Unsaved) -> StoredFile:
    _lock(run.owner_id)
    rows = run.files.filter(seq__gt=0)
    same = rows.filter(name=new.row.name).order_by("id").last()
    if same and (same.content_id, same.returned) == (new.row.content_id, new.row.returned):
        return same
    check_made(rows.count() + 1)
    row = _copy(new.row, run, run.events.aggregate(last=Max("seq"))["last"])
    _save([Unsaved(row, new.data)], run.owner_id)
    Run.objects.filter(id=run.id).update(has_files=True)
    return row


def attached(run: Run) -> list[FileRef]:
    return [reference(row) for row in _rows_of(run) if row.seq == 0]


def made(run: Run, before: int | None = None) -> list[FileRef]:
    """The latest of each name; with `before`, as they were at that seq."""
    rows = (row for row in _rows_of(run) if row.seq > 0 and (before is None or row.seq < before))
    return list({row.name: reference(row) for row in rows}.values())


def _rows_of(run: Run) -> list[StoredFile]:
    """A list of runs prefetches them."""
    return sorted(run.files.all(), key=lambda row: row.id) if run.has_files else []


def for_guests(run_id: UUID) -> list[FileRef]:
    """What the team saved, once the run has completed. What its tools returned is not the guest's to see."""
    rows = StoredFile.objects.filter(run=run_id, run__status=Run.Status.COMPLETED, seq__gt=0, returned=False)
    return list({row.name: reference(row) for row in rows.order_by("id")}.values())


def keep_for_cases(team: Team, sources: Sequence[StoredFile]) -> None:
    """They count against the team's quota, and outlast the runs and uploads that they came from.

    In a transaction that has locked the team. Runs and erasures lock the owner first and then the team, so the owner
    must not be locked here. Only a run that stores files at the same moment can therefore take the same room.
    """
    rows = [StoredFile(team=team, of_cases=True, **_same_file(row)) for row in sources]
    if rows:
        _store([Unsaved(row) for row in rows])


def of_cases_like(team: Team, file: NewFile) -> StoredFile | None:
    """A file of the team's cases with the same name and bytes."""
    new = _new(file).row
    return StoredFile.objects.filter(team=team, of_cases=True, name=new.name, content=new.content_id).first()


def reference(row: StoredFile) -> FileRef:
    return FileRef(id=str(row.key), name=row.name, size=row.size, image=row.image)


def data_of(id: UUID | str) -> bytes | None:
    """None if it has been deleted. The caller has checked who asks."""
    data = StoredFile.objects.filter(key=UUID(str(id))).values_list("content__data", flat=True).first()
    return None if data is None else bytes(data)


def delete_unused() -> None:
    StoredFile.objects.filter(run=None, of_cases=False, created__lt=timezone.now() - UNUSED_FOR).delete()


def _new(file: NewFile) -> Unsaved:
    found, digest = describe(file.name, file.data), content.digest_of(file.data)
    row = StoredFile(key=UUID(found.id), name=found.name, size=found.size, image=found.image, content_id=digest)
    return Unsaved(row, file.data)


def _same_file(row: StoredFile) -> dict[str, object]:
    return {name: getattr(row, name) for name in ("key", "name", "size", "image", "content_id", "returned")}


def _copy(row: StoredFile, run: Run, seq: int) -> StoredFile:
    whose = {"team_id": run.team_id} if run.for_team else {"user_id": run.owner_id}
    return StoredFile(run=run, seq=seq, guest=run.guest_key, **_same_file(row), **whose)


def _save(files: Sequence[Unsaved], owner_id: int) -> None:
    if files:
        _lock(owner_id)
        _store(files)


def _store(files: Sequence[Unsaved]) -> None:
    rows, first = [file.row for file in files], files[0].row
    if first.guest:
        _check_quota(Q(guest=first.guest), rows, settings.GUEST_FILE_QUOTA_MB, "This guest's", "guest_quota")
    whose = "This team's" if first.team_id else "Your"
    _check_quota(Q(user=first.user_id, team=first.team_id), rows, settings.FILE_QUOTA_MB, whose, "quota")
    content.put_hashed({file.row.content_id: file.data for file in files if file.data is not None})
    if not content.keep([row.content_id for row in rows]):
        raise Http404("One of the files has just been deleted.")
    for row in rows:
        row.save(force_insert=True)


def _lock(owner_id: int) -> None:
    """So that two requests cannot both take the last of a quota."""
    User.objects.select_for_update(no_key=True).values("id").get(id=owner_id)


def _check_quota(whose: Q, rows: Sequence[StoredFile], megabytes: int, owner: str, code: str) -> None:
    """The same bytes count once."""
    held = dict(StoredFile.objects.filter(whose).values_list("content", "size").distinct())
    wanted = held | {row.content_id: row.size for row in rows}
    if len(wanted) > len(held) and sum(wanted.values()) > megabytes * 1_000_000:
        message = f"{owner} files would take more than the quota of {megabytes:,} MB. Deleting a run frees its files."
        raise Refused(message, 413, code)
