"""One run's tools. Every call passes through here for its time-out, size limit, redaction and stand-in."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pkgutil import resolve_name
from typing import Any

from swarmstudio import bounded
from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Files, Function, Toolbox, ToolError
from swarmstudio.engine.spec import MAX_RESULT_BYTES, TOOL_SECONDS, Tool, definition
from swarmstudio.text import storable, storable_value
from swarmstudio.tools.kind import Kind, TooLarge
from swarmstudio.tools.readable import unescaped
from swarmstudio.tools.supplies import Supplies

# By name, so that their libraries load only when a team uses them.
BUILT_INS = {
    "run_python": "swarmstudio.tools.python:RunPython",
    "save_file": "swarmstudio.tools.files:SaveFile",
    "read_web_page": "swarmstudio.tools.web.page:ReadWebPage",
}
PLUGINS = "swarmstudio.tools.plugin:PluginFunctions"

_LONGEST_ERROR = 4000

StandIn = Callable[[str], str]


@asynccontextmanager
async def open_toolbox(
    supplies: Supplies,
    stand_in: StandIn | None = None,
    *,
    dry_run: bool = False,
    timeout: float = math.inf,
    files: Files = Kind.files,
) -> AsyncIterator[Toolbox]:
    """A toolbox that any task of this loop may use. Whatever it started has ended when the block does.

    `stand_in` gives, from a tool's name, the reply to use in place of a tool that reaches outside and is not
    repeatable. With `dry_run`, every tool that reaches outside is replaced and no MCP server is contacted.
    `timeout` caps each tool's own time limit.
    """
    toolbox = _Toolbox(supplies, stand_in, dry_run, timeout, files)
    try:
        yield toolbox
    finally:
        await _see_through(asyncio.create_task(toolbox.close()))


async def _see_through(task: asyncio.Task[None]) -> None:
    """Wait for the task even if cancelled meanwhile: a half-closed toolbox would leave programs running."""
    cancelled = None
    while not task.done():
        try:
            await asyncio.shield(task)
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        raise cancelled


class _Toolbox:
    def __init__(
        self, supplies: Supplies, stand_in: StandIn | None, dry_run: bool, timeout: float, files: Files
    ) -> None:
        self._files = files
        self._supplies = supplies
        self._stand_in = stand_in
        self._dry_run = dry_run
        self._timeout = timeout
        self._redactor = supplies.redactor
        self._kinds: dict[str, Kind[Any]] = {}

    async def functions(self, name: str, tool: Tool | None) -> Sequence[Function]:
        async with self._guarded(name, tool):
            kind = await self._kind(name, tool)
            return await (kind.offline_functions if self._dry_run else kind.functions)(name, tool)

    async def call(self, name: str, tool: Tool | None, function: str, arguments: Json) -> str:
        async with self._guarded(name, tool):
            kind = await self._kind(name, tool)
            if await self._is_replaced(kind, name, tool):
                return self._stand_in(name) if self._stand_in else f"(This is a dry run, so {name} was not called.)"
            result = storable(unescaped(await kind.call(tool, function, storable_value(arguments))))
            if len(result.encode()) > MAX_RESULT_BYTES:
                raise TooLarge
            return await bounded.settled(self._redactor.redact, result)

    async def close(self) -> None:
        await asyncio.gather(*(kind.close() for kind in self._kinds.values()))

    async def _kind(self, name: str, tool: Tool | None) -> Kind[Any]:
        path = (
            tool.runner
            if tool and definition(tool) and name not in self._supplies.functions
            else BUILT_INS.get(name, PLUGINS)
        )
        if path not in self._kinds:
            # A first import can take a second, which the other runs on this loop must not wait for.
            build = await asyncio.to_thread(resolve_name, path)
            self._kinds.setdefault(path, build(self._supplies)).files = self._files
        return self._kinds[path]

    async def _is_replaced(self, kind: Kind[Any], name: str, tool: Tool | None) -> bool:
        if not (definition(tool) or kind).reaches_outside and name not in self._supplies.functions:
            return False
        if self._dry_run:
            return True
        if not self._stand_in or (tool and tool.repeatable):
            return False
        return not all(function.repeatable for function in await kind.offline_functions(name, tool))

    @asynccontextmanager
    async def _guarded(self, name: str, tool: Tool | None) -> AsyncIterator[None]:
        """Turns every failure into a ToolError that holds no secret, in its message or in its cause."""
        seconds = min(self._timeout, getattr(tool, "timeout", None) or TOOL_SECONDS)
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise ToolError(f"{name} timed out after {seconds:g} seconds.") from None
        except Exception as error:
            message = str(error) if isinstance(error, ToolError) else f"{name} failed: {type(error).__name__}: {error}"
            raise ToolError(_both_ends(await bounded.settled(self._redactor.redact, storable(message)))) from None


def _both_ends(message: str) -> str:
    """An HTTP error says the most at its start, and a traceback at its end."""
    half = _LONGEST_ERROR // 2
    return message if len(message) <= _LONGEST_ERROR else f"{message[:half]}\n…\n{message[-half:]}"
