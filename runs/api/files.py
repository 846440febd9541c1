"""Routes for the files that runs are given and make."""

from uuid import UUID

from csp.decorators import csp_update
from django.http import HttpResponse
from ninja import File, Router, Status, UploadedFile
from ninja.decorators import decorate_view

from runs.api.conventions.auth import OR_TEAM_TOKEN, ActorRequest
from runs.representation import FileOut
from runs.store import files
from swarmstudio.engine.events import FileRef
from swarmstudio.web import body_limits

router = Router(tags=["Files"])


@router.post("/files", response={201: FileOut}, auth=OR_TEAM_TOKEN, url_name="files")
def upload_file(request: ActorRequest, file: File[UploadedFile]) -> Status[FileRef]:
    """At most 25 MB. Give its id to a run within a day, or it is deleted."""
    return Status(201, files.reference(files.upload(request.auth, files.NewFile.uploaded(file))))


body_limits.allow("api:files", files.MAX_REQUEST_BYTES)


@router.get("/files/{file_id}", response={200: None}, auth=OR_TEAM_TOKEN)
@decorate_view(csp_update({"sandbox": True}))
def download_file(request: ActorRequest, file_id: UUID) -> HttpResponse:
    """For whoever may see a run that has it. It always comes as bytes to save, whatever its type."""
    return files.download(request.auth, file_id)
