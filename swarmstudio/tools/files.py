"""The built-in `save_file`, a run's files as Python code sees them, and the files that other tools return."""

import hashlib
import mimetypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from swarmstudio import bounded
from swarmstudio.engine.events import FileRef, Json
from swarmstudio.engine.ports import FileError, Files, Function
from swarmstudio.engine.prompt import tool_images
from swarmstudio.engine.spec import FILE_FUNCTIONS
from swarmstudio.text import storable
from swarmstudio.tools.kind import Kind
from swarmstudio.tools.readable import not_text


class SaveFile(Kind[None]):
    reaches_outside = False

    async def functions(self, name: str, tool: None) -> Sequence[Function]:
        properties = {
            "name": {"type": "string", "description": "The file's name, with its extension.", "examples": ["notes.md"]},
            "content": {"type": "string", "description": "All of its text."},
        }
        parameters = {"type": "object", "properties": properties, "required": list(properties)}
        description = "Saves a text file for the user to download. The same name again replaces it."
        return [Function(name, description, parameters, repeatable=True)]

    async def call(self, tool: None, function: str, arguments: Json) -> str:
        return await SandboxFiles(self.files).save_file(arguments["name"], arguments["content"])


@dataclass(frozen=True)
class SandboxFiles:
    files: Files

    def functions(self) -> dict[str, Callable[..., Any]]:
        return {name: getattr(self, name) for name in FILE_FUNCTIONS}

    async def list_files(self) -> list[str]:
        return list(dict.fromkeys(file.name for file in await self.files.listed()))

    async def read_file(self, name: str) -> str:
        return await self.files.text(await self._latest(name))

    async def read_bytes(self, name: str) -> bytes:
        return await self.files.data(await self._latest(name))

    async def save_file(self, name: str, content: object) -> str:
        if not isinstance(content, str | bytes):
            raise TypeError("A file's content is str or bytes.")
        saved = await self.files.save(str(name), storable(content).encode() if isinstance(content, str) else content)
        return f"Saved {saved.name} ({saved.size:,} bytes)."

    async def _latest(self, name: str) -> FileRef:
        by_name = {file.name: file for file in await self.files.listed()}
        if name not in by_name:
            raise FileNotFoundError(f"There is no file called {name}. The files are: {', '.join(by_name) or 'none'}.")
        return by_name[name]


async def keep(files: Files, tool: str, media_type: str, data: bytes, redact: Callable[[str], str]) -> str:
    """Keeps a result that is not text among the run's files, and gives the line that the model is shown for it."""
    as_text = data.decode(errors="replace")
    if await bounded.settled(redact, as_text) != as_text:  # bytes cannot be redacted without breaking them
        return not_text(media_type, len(data))
    name = f"{tool}-{hashlib.sha256(data).hexdigest()[:8]}{mimetypes.guess_extension(media_type) or '.bin'}"
    try:
        saved = await files.save(name, data, returned=True)
    except FileError:
        return not_text(media_type, len(data))
    if saved.image:
        return tool_images.line(saved.image, len(data), saved.name)
    return f"[{media_type}, {len(data):,} bytes: not text, so it is kept for the user as the file {saved.name}]"
