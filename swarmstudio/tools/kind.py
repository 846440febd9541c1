"""What every kind of tool is to the toolbox."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Files, Function, NoFiles, ToolError
from swarmstudio.engine.spec import MAX_RESULT_BYTES, ToolBase
from swarmstudio.tools.supplies import Supplies

Definition = TypeVar("Definition")
Declared = TypeVar("Declared", bound=ToolBase)


class TooLarge(ToolError):
    def __init__(self, what: str = "The result", limit: int = MAX_RESULT_BYTES) -> None:
        super().__init__(f"{what} is larger than the limit of {limit / 1_000_000:g} MB. Ask for less.")


class Kind(ABC, Generic[Definition]):
    """Runs the tools of one kind for one run. The toolbox adds time-outs, the size limit, redaction and stand-ins."""

    reaches_outside = True  # for a tool that no team file defines; one that is defined says so itself
    files: Files = NoFiles()  # the toolbox sets the run's

    def __init__(self, supplies: Supplies) -> None:
        self.supplies = supplies

    @abstractmethod
    async def functions(self, name: str, tool: Definition) -> Sequence[Function]: ...

    async def offline_functions(self, name: str, tool: Definition) -> Sequence[Function]:
        """As much of `functions` as is known without reaching outside."""
        return await self.functions(name, tool)

    @abstractmethod
    async def call(self, tool: Definition, function: str, arguments: Json) -> str: ...

    async def close(self) -> None:
        """End whatever was started for the run."""
        return


class DeclaredKind(Kind[Declared]):
    """A kind whose tools are one function each, described by the team file."""

    repeatable = False

    async def functions(self, name: str, tool: Declared) -> Sequence[Function]:
        return [Function(name, tool.description, tool.parameters, self.repeatable)]
