"""A message's files as a model is shown them: text as far as it fits, and images beside it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from swarmstudio.engine.events import FileRef
from swarmstudio.engine.ports import FileError, Files, Image
from swarmstudio.engine.prompt import tool_images
from swarmstudio.engine.prompt.fitting import SHORTEST
from swarmstudio.engine.prompt.quoting import inert
from swarmstudio.engine.state.records import State
from swarmstudio.text import estimate_tokens

MOST_CHARACTERS = 400_000  # of one message's files together, whatever the model's context
IMAGE_TOKENS = 1000  # an estimate: each provider counts in its own way


@dataclass(frozen=True)
class OpenedFile:
    name: str
    text: str  # the first MOST_CHARACTERS of it, or a line in its place
    length: int = 0  # of all its text
    image: Image | None = None


@dataclass(frozen=True)
class Attached:
    text: str = ""
    images: tuple[Image, ...] = ()
    size: int = 0  # estimated tokens
    left_out: str = ""


NOTHING = Attached()


class Attachments:
    """Reads each file once for all of a run's calls."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._opened: dict[str, OpenedFile] = {}
        self._reading = asyncio.Lock()

    async def open(self, files: Sequence[FileRef]) -> None:
        async with self._reading:
            for file in files:
                if file.id not in self._opened:
                    self._opened[file.id] = await self._open(file)

    async def returned(self, names: Sequence[str], room: int | None) -> dict[str, Image]:
        """The latest of these images that tools returned, within a quarter of the room."""
        most = tool_images.MOST if room is None else max(1, min(tool_images.MOST, room // 4 // IMAGE_TOKENS))
        kept = {file.name: file for file in await self._files.listed() if file.image}
        latest = [kept[name] for name in dict.fromkeys(reversed(names)) if name in kept][:most]
        await self.open(latest)
        return {file.name: image for file in latest if (image := self._opened[file.id].image)}

    def within(self, files: Sequence[FileRef], tokens: int | None) -> Attached:
        """It is cut in few steps, so that a request's beginning stays the same from call to call."""
        length = MOST_CHARACTERS
        shown = self.cut(files, length)
        while tokens is not None and shown.size > tokens and length > SHORTEST:
            length = length * 3 // 4
            shown = self.cut(files, length)
        return shown

    def cut(self, files: Sequence[FileRef], length: int = MOST_CHARACTERS) -> Attached:
        if not files:
            return NOTHING
        opened = [self._opened[file.id] for file in files]
        share = _share([file.length for file in opened], min(length, MOST_CHARACTERS))
        text = "\n\n".join(_block(number, file, share) for number, file in enumerate(opened, 1))
        images = tuple(file.image for file in opened if file.image)
        cut = ", ".join(file.name for file in opened if file.length > share)
        return Attached(text, images, estimate_tokens(text) + IMAGE_TOKENS * len(images), cut and f"Cut {cut} short.")

    async def _open(self, file: FileRef) -> OpenedFile:
        try:
            if file.image:
                return OpenedFile(file.name, "(An image.)", image=await self._files.image(file))
            text = await self._files.text(file)
        except FileError as error:
            return OpenedFile(file.name, f"(It could not be read. {error})")
        return OpenedFile(file.name, text[:MOST_CHARACTERS], len(text))


def of_the_task(state: State, scope: int) -> Sequence[FileRef]:
    """A delegate has another task, and an output guard is shown only the output."""
    is_apart = any(s.kind == "delegate" or (s.guard and s.guard.stage == "output") for s in state.chain(scope))
    return () if is_apart else state.start.files


def _share(lengths: list[int], total: int) -> int:
    """The most that one file may take. Short files stay whole, and the long ones divide the rest."""
    for taken, length in enumerate(sorted(lengths)):
        if length > (share := total // (len(lengths) - taken)):
            return share
        total -= length
    return max(lengths)


def _block(number: int, file: OpenedFile, share: int) -> str:
    heading = f"[File {number}] {inert(file.name)}:"
    if file.length <= share:
        return f"{heading}\n{inert(file.text)}"
    return f"{heading}\n{inert(file.text[:share])}\n(Only the first {share:,} of its {file.length:,} characters fit.)"
