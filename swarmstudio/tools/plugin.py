"""Python functions as tools, a plugin's or a program's, with their schemas taken from their signatures."""

import inspect
import logging
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, cast

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from swarmstudio import bounded, plugins
from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Function, ToolError
from swarmstudio.engine.spec import Tool
from swarmstudio.tools.kind import Kind

logger = logging.getLogger(__name__)

_threads = bounded.FairThreads(128, "plugin")


class PluginFunctions(Kind[Tool | None]):
    async def functions(self, name: str, tool: Tool | None) -> Sequence[Function]:
        found = self._find(name)
        about = inspect.getdoc(found.function) or (tool.description if tool else "")
        return [Function(name, about, parameters_of(found.function), found.repeatable)]

    async def call(self, tool: Tool | None, function: str, arguments: Json) -> str:
        try:
            result = await _invoke(self._find(function).function, arguments)
        except ToolError:
            raise
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise ToolError("; ".join(problems)) from None
        except (Exception, SystemExit) as error:
            # Its message may quote the function's own credentials, so that goes to the log alone.
            logger.exception("The function %s failed", function)
            raise ToolError(f"{function} failed with {type(error).__name__}. The log has more.") from None
        return result if isinstance(result, str) else to_json(result, fallback=str).decode()

    def _find(self, name: str) -> plugins.PluginTool:
        if found := self.supplies.functions.get(name) or plugins.installed().tools.get(name):
            return found
        raise ToolError(f"There is no tool called {name}: the team does not define it, and no installed plugin has it.")


def parameters_of(function: Callable[..., Any]) -> Json:
    schema = _adapter(function).json_schema()
    if schema["type"] != "object":
        raise ToolError(f"The function {function.__name__} must take all its arguments by name.")
    return schema


@lru_cache(maxsize=1024)  # a program may make new functions for each run
def _adapter(function: Callable[..., Any]) -> TypeAdapter[Any]:
    """Validating with a function's adapter converts the arguments to their annotated types and calls it."""
    return TypeAdapter(cast(Any, function))


async def _invoke(function: Callable[..., Any], arguments: Json) -> object:
    # In a thread, because every run in this process shares the event loop. An async function only starts there.
    result = await _threads.run(_adapter(function).validate_python, arguments)
    return await result if inspect.isawaitable(result) else result
