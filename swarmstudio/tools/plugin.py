"""A plugin's Python functions as tools, with their schemas taken from their signatures."""

import inspect
import logging
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, cast

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from swarmstudio import bounded, plugins
from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Function, ToolError
from swarmstudio.tools.kind import Kind

logger = logging.getLogger(__name__)

_threads = bounded.FairThreads(128, "plugin")


class PluginFunctions(Kind[None]):
    async def functions(self, name: str, tool: None) -> Sequence[Function]:
        found = _find(name)
        schema = _adapter(found.function).json_schema()
        if schema["type"] != "object":
            raise ToolError(f"The plugin function {name} must take all its arguments by name.")
        return [Function(name, inspect.getdoc(found.function) or "", schema, found.repeatable)]

    async def call(self, tool: None, function: str, arguments: Json) -> str:
        try:
            result = await _invoke(_find(function).function, arguments)
        except ToolError:
            raise
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise ToolError("; ".join(problems)) from None
        except (Exception, SystemExit) as error:
            # Its message may quote the plugin's own credentials, so that goes to the admin's log alone.
            logger.exception("The plugin function %s failed", function)
            raise ToolError(f"{function} failed with {type(error).__name__}. The server's log has more.") from None
        return result if isinstance(result, str) else to_json(result, fallback=str).decode()


def _find(name: str) -> plugins.PluginTool:
    if found := plugins.installed().tools.get(name):
        return found
    raise ToolError(f"There is no tool called {name}: the team does not define it, and no installed plugin has it.")


@cache
def _adapter(function: Callable[..., Any]) -> TypeAdapter[Any]:
    """Validating with a function's adapter converts the arguments to their annotated types and calls it."""
    return TypeAdapter(cast(Any, function))


async def _invoke(function: Callable[..., Any], arguments: Json) -> object:
    # In a thread, because every run in this process shares the event loop. An async function only starts there.
    result = await _threads.run(_adapter(function).validate_python, arguments)
    return await result if inspect.isawaitable(result) else result
