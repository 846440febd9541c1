"""The `python` kind and the built-in `run_python`: code in the Monty sandbox, one fresh process for each call."""

import asyncio
import keyword
from collections.abc import Sequence

from pydantic_monty import (
    AsyncMonty,
    MontyCrashedError,
    MontyError,
    MontyRuntimeError,
    MontySyntaxError,
    ResourceLimits,
)

from swarmstudio import bounded
from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Files, Function, ToolError
from swarmstudio.engine.spec import MAX_RESULT_BYTES, PythonTool
from swarmstudio.tools.files import SandboxFiles
from swarmstudio.tools.kind import DeclaredKind, Kind, TooLarge
from swarmstudio.tools.parameters import values_of

LIMITS = ResourceLimits(max_feed_duration_secs=10, max_total_sleep_secs=10, max_memory=128_000_000)
SANDBOXES_AT_ONCE = 16  # of which one user gets half
MODULES = (
    "asyncio, base64, binascii, bisect, collections, colorsys, copy, csv, dataclasses, datetime, decimal, fnmatch, "
    "functools, hashlib, itertools, json, math, random, re, statistics, time, tomllib, typing, unicodedata"
)

# Run in the sandbox, under its limits: a small value that repeats its parts can be gigabytes as text.
_VALUE_AS_TEXT = """
import json as _json
try:
    _text = _json.dumps(_value, ensure_ascii=False)
except (TypeError, ValueError):
    _text = f"{_value}"
_text
"""

_sandboxes = bounded.FairSlots(SANDBOXES_AT_ONCE)


class Python(DeclaredKind[PythonTool]):
    repeatable = True

    async def call(self, tool: PythonTool, function: str, arguments: Json) -> str:
        variables = {_variable(name): value for name, value in values_of(tool, arguments).items()}
        return await _run(tool.code, variables, self.files)


class RunPython(Kind[None]):
    reaches_outside = False

    async def functions(self, name: str, tool: None) -> Sequence[Function]:
        description = (
            "Runs Python and returns what it prints and the value of its last expression. Nothing is kept between "
            f"calls. There is no network, no open() and no yield. It can import only: {MODULES}. "
            "For the user's files: `await list_files()`, `await read_file(name)` for text, `await read_bytes(name)` "
            "and `await save_file(name, content)`."
        )
        code = {"type": "string", "description": "The Python code to run.", "examples": ["print(6 * 7)"]}
        parameters = {"type": "object", "properties": {"code": code}, "required": ["code"]}
        return [Function(name, description, parameters, repeatable=True)]

    async def call(self, tool: None, function: str, arguments: Json) -> str:
        result = await _run(arguments["code"], {}, self.files)
        return result or "The code ran, but printed nothing and ended with no expression."


def _variable(parameter: str) -> str:
    """`from` is the variable `from_`, `start-date` is `start_date`, and `2nd` is `_2nd`."""
    name = "".join(letter if f"_{letter}".isidentifier() else "_" for letter in parameter)
    if not name.isidentifier():
        return f"_{name}"
    return f"{name}_" if keyword.iskeyword(name) else name


class _Printed:
    """What the code prints. The sandbox would go on after a callback's error, so too much sets off a deadline."""

    def __init__(self) -> None:
        self.output = ""
        self.deadline = asyncio.timeout(None)

    def __call__(self, stream: str, text: str) -> None:
        if len(self.output) <= MAX_RESULT_BYTES + 1:  # a last line break is not part of the result
            self.output += text
        elif not self.deadline.expired():
            self.deadline.reschedule(0)


async def _run(code: str, variables: Json, files: Files) -> str:
    printed = _Printed()
    try:
        async with _sandboxes.slot(), printed.deadline:
            value = await _evaluate(code, variables, files, printed)
    except TimeoutError:
        raise TooLarge("What the code printed") from None
    except MontyError as error:
        raise ToolError(printed.output + _explain(error)) from None
    return printed.output + value if value else printed.output.removesuffix("\n")


async def _evaluate(code: str, variables: Json, files: Files, printed: _Printed) -> str:
    async with AsyncMonty(max_processes=1) as pool, pool.checkout(limits=LIMITS) as session:
        functions = SandboxFiles(files).functions()
        value = await session.feed_run(code, inputs=variables, external_lookup=functions, print_callback=printed)
        if value is None or isinstance(value, str):
            return value or ""
        return str(await session.feed_run(_VALUE_AS_TEXT, inputs={"_value": value}, print_callback=printed))


def _explain(error: MontyError) -> str:
    match error:
        case MontyRuntimeError() | MontySyntaxError():
            return error.display()
        case MontyCrashedError(timed_out=True):
            return f"TimeoutError: the code ran for more than {LIMITS['max_feed_duration_secs']} seconds."
    return f"The sandbox stopped: {error}"
