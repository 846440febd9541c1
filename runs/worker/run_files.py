"""A run's files, for its prompts and its tools."""

from collections.abc import Sequence
from dataclasses import dataclass

from runs.models import Run
from runs.store import files
from swarmstudio.database.connections import retry_during_outage
from swarmstudio.engine.events import FileRef, RunStarted
from swarmstudio.engine.ports import FileError
from swarmstudio.errors import Refused
from swarmstudio.files import ReadableFiles


@dataclass(frozen=True)
class RunFiles(ReadableFiles):
    run: Run
    start: RunStarted

    async def listed(self) -> Sequence[FileRef]:
        return [*self.start.thread_files, *await retry_during_outage(files.made, self.run)]

    async def data(self, file: FileRef) -> bytes:
        data = await retry_during_outage(files.data_of, file.id)
        if data is None:
            raise FileError("It has been deleted.")
        return data

    async def save(self, name: str, data: bytes, returned: bool = False) -> FileRef:
        try:
            row = await retry_during_outage(files.make, self.run, files.NewFile(name, data), returned)
        except Refused as refused:
            raise FileError(refused.message) from None
        self.run.has_files = True
        return files.reference(row)
