"""A team document as it is stored."""

import hashlib
import json

from designer.models import Document
from swarmstudio.engine.spec import MAX_FILE_BYTES
from swarmstudio.engine.teamfile import TeamFileError
from swarmstudio.engine.teamfile.source import check_bounds
from swarmstudio.errors import Refused
from swarmstudio.text import storable, storable_value

UNTITLED = "Untitled team"


def encode(document: Document) -> str:
    """JSON text that any database can hold. Whether the document is a team that can run is not asked."""
    try:
        check_bounds(document)
        text = json.dumps(storable_value(document), ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except TeamFileError as error:
        raise Refused(str(error)) from None
    except ValueError:
        raise Refused("A team cannot hold an infinite number or NaN.") from None
    if len(text.encode()) > MAX_FILE_BYTES:
        raise Refused(f"A team can be at most {MAX_FILE_BYTES // 1_000_000} MB.", 413, "too_large")
    return text


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def heading(document: Document) -> dict[str, str]:
    """The name and description that lists show."""
    return {"name": _line(document.get("name")) or UNTITLED, "description": _line(document.get("description"))}


def _line(value: object) -> str:
    return storable(str(value)).strip() if isinstance(value, str | int | float) else ""
