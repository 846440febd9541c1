"""The code of Python tools. It is compiled here, and never run."""

import ast
import builtins
import re
import symtable
from collections.abc import Iterator

from swarmstudio.engine.lint.problems import Problem, error, setting, warning
from swarmstudio.engine.lint.scope import CheckedTeam
from swarmstudio.engine.spec import FILE_FUNCTIONS, PythonTool, ToolStep
from swarmstudio.engine.teamfile import closest

_MOST_NAMES = 5


def code_can_run(scope: CheckedTeam) -> Iterator[Problem]:
    """Faults in the code are warnings: the sandbox may know newer syntax than the Python that runs the studio."""
    for name, tool in scope.team.tools.items():
        if not isinstance(tool, PythonTool):
            continue
        place = scope.at("tools", name, "code")
        try:
            tree = ast.parse(tool.code)
            compile(tree, "<tool>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        except SyntaxError as fault:
            yield warning("bad_code", _explain(fault), place)
        except (ValueError, RecursionError, MemoryError):
            yield warning("bad_code", "This code cannot be read as Python.", place)
        else:
            if tree.body:
                yield from _undefined_names(scope, name, tool)
            else:
                yield error("no_code", f"`{name}` has no code yet.", place)


def _explain(fault: SyntaxError) -> str:
    if fault.msg == "'return' outside function":
        return f"Line {fault.lineno} has `return` outside a function. Leave it out: the last expression is the result."
    return f"Line {fault.lineno} of this code is not Python: {fault.msg}."


def _undefined_names(scope: CheckedTeam, name: str, tool: PythonTool) -> Iterator[Problem]:
    parameters = _parameters(scope, name, tool)
    # The sandbox writes `from` as `from_` and `start-date` as `start_date`.
    known = {re.sub(r"\W", "_", parameter).strip("_") for parameter in parameters} | {*FILE_FUNCTIONS}
    missing = [variable for variable in _free_variables(tool.code) if variable.strip("_") not in known]
    for variable in missing[:_MOST_NAMES]:
        message = f"The code uses `{variable}`, which is not a parameter of `{name}` and is never defined."
        fix = None
        if meant := closest(variable, parameters):
            message += f" Did you mean `{meant}`?"
        elif isinstance(tool.parameters.get("properties", {}), dict):
            parameter = scope.at("tools", name, "parameters", "properties", variable)
            fix = setting("Add the parameter", parameter, {"type": "string"})
        yield warning("undefined_name", message, scope.at("tools", name, "code"), fix)


def _parameters(scope: CheckedTeam, name: str, tool: PythonTool) -> list[str]:
    """A tool that declares none takes whatever its steps give it."""
    declared = tool.parameters.get("properties")
    if declared and isinstance(declared, dict):
        return [*declared, *tool.given]
    steps = (node for node in scope.graph.nodes.values() if isinstance(node, ToolStep) and node.tool == name)
    return [*tool.given, *(argument for step in steps for argument in step.arguments)]


def _free_variables(code: str) -> list[str]:
    """The global names that the code reads and nothing sets."""
    try:
        tables = [symtable.symtable(code, "<tool>", "exec")]
    except SyntaxError:  # it refuses an `await` outside a function, which the sandbox takes
        return []
    for table in tables:
        tables += table.get_children()
    symbols = [symbol for table in tables for symbol in table.get_symbols() if symbol.is_global()]
    defined = {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}
    return sorted({symbol.get_name() for symbol in symbols if symbol.is_referenced()} - defined - set(dir(builtins)))
