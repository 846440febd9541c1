"""The parts of a message that are files."""

import base64
import mimetypes

from runs.store.files import GivenFile, NewFile
from swarmstudio.engine.events import Json
from swarmstudio.errors import Refused

FILE_PARTS = ("image_url", "file")


def file_in(part: Json, number: int) -> GivenFile:
    """The studio fetches no address, so the bytes come in the request, or from `POST /api/v1/files`."""
    match part.get(part["type"]):
        case {"file_id": str(id)}:
            return id
        case {"file_data": str(data), **about}:
            return _decoded(data, str(about.get("filename") or ""), f"file-{number}")
        case {"url": str(address)} | str(address) if address.startswith("data:"):
            return _decoded(address, "", f"image-{number}")
    raise Refused(
        "An image_url part needs a data: address, and a file part file_data or file_id.", code="invalid_request"
    )


def _decoded(address: str, name: str, stem: str) -> NewFile:
    about, _, encoded = address.rpartition(",")
    name = name or stem + (mimetypes.guess_extension(about.removeprefix("data:").partition(";")[0]) or "")
    try:
        return NewFile(name, base64.b64decode("".join(encoded.split()), validate=True))
    except ValueError:
        raise Refused(f"{name[:200]} is not valid base64.", code="invalid_request") from None
