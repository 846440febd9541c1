"""What Word and Excel files share: a zip, unless it is locked or of the format before 2007."""

from collections.abc import Iterator
from contextlib import contextmanager

from swarmstudio.readers.reading import Unreadable

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


@contextmanager
def opening(data: bytes, suffix: str) -> Iterator[None]:
    if data.startswith(_COMPOUND_FILE):
        if _ENCRYPTED in data:
            raise Unreadable("It is locked with a password. Save a copy without one.")
        raise Unreadable(f"It is in an older Office format. Save it as {suffix}.")
    try:
        yield
    except (MemoryError, Unreadable):
        raise
    except Exception:  # the parsers have no error of their own for a damaged file
        raise Unreadable(f"It is damaged, or is not a {suffix} file.") from None
