"""A run's files, kept in memory."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from swarmstudio.engine.events import FileRef
from swarmstudio.engine.ports import FileError
from swarmstudio.errors import Refused
from swarmstudio.files import ReadableFiles, check_attached, check_made, describe, read_path

Attachment = str | os.PathLike[str] | tuple[str, bytes]  # a path, or a name and its bytes


class MemoryFiles(ReadableFiles):
    def __init__(self, attachments: Iterable[Attachment]) -> None:
        given = [attachments] if isinstance(attachments, str | os.PathLike) else list(attachments)
        check_attached(len(given))
        self._data: dict[str, bytes] = {}
        self._made: dict[str, FileRef] = {}
        self.attached = [self._keep(*_read(attachment)) for attachment in given]
        self._of_thread = self.attached

    def carry_on(self, earlier: "MemoryFiles", of_thread: list[FileRef]) -> None:
        """The thread has no file of a message that a guard blocked, though the earlier run does."""
        self._data |= {file.id: earlier._data[file.id] for file in of_thread if file not in self.attached}
        self._of_thread = of_thread

    def made(self) -> dict[str, bytes]:
        return {name: self._data[file.id] for name, file in self._made.items()}

    async def listed(self) -> Sequence[FileRef]:
        return [*self._of_thread, *self._made.values()]

    async def data(self, file: FileRef) -> bytes:
        return self._data[file.id]

    async def save(self, name: str, data: bytes, returned: bool = False) -> FileRef:
        try:
            check_made(len(self._data) - len(self._of_thread) + 1)
            file = self._keep(name, data)
        except Refused as refused:
            raise FileError(refused.message) from None
        self._made[file.name] = file
        return file

    def _keep(self, name: str, data: bytes) -> FileRef:
        file = describe(name, data)
        self._data[file.id] = data
        return file


def _read(attachment: Attachment) -> tuple[str, bytes]:
    if isinstance(attachment, tuple):
        return attachment
    path = Path(attachment).expanduser()
    return path.name, read_path(path)
