"""The secret key that is generated at the first start."""

import os
import secrets
import tempfile
from pathlib import Path

from filelock import FileLock


def stored_in(folder: Path) -> str:
    """The folder's key, made once even if several processes start together, and readable by its owner alone."""
    path = folder / "secret_key"
    if not path.exists():
        with FileLock(folder / "secret_key.lock"):
            if not path.exists():
                write(path, generate())
    return path.read_text(encoding="utf-8-sig").strip()


def generate() -> str:
    return secrets.token_urlsafe(48)


def replace(folder: Path, key: str) -> str:
    """Makes this the folder's key. The one before is kept, since another database may still need it."""
    path = folder / "secret_key"
    if path.exists():
        write(folder / f"secret_key.replaced-{secrets.token_hex(4)}", stored_in(folder))
    write(path, key)
    return key


def write(path: Path, key: str) -> None:
    # A temporary file has mode 0600, and the rename means that nobody reads half a key.
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False, encoding="utf-8") as draft:
        draft.write(key)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)  # or a power cut could undo the rename, after a commit that relies on it
    finally:
        os.close(folder)
