"""What a Python expression is known to be, without running it."""

import ast
from dataclasses import dataclass, field
from typing import Any

Names = dict[str, Any]


@dataclass(frozen=True)
class Unknown:
    """A value that only running the program would give, with its name or the words that spell it."""

    spelling: str

    @property
    def is_plain(self) -> bool:
        """Whether its spelling can name an input."""
        return self.spelling.isidentifier() and self.spelling.isascii()


@dataclass(frozen=True)
class ConfigEntry:
    """`something["key"]`, where the something was loaded from a file."""

    key: str
    value: dict[str, Any] | None = field(default=None, compare=False)  # if one of the given files has it
    is_nested: bool = False


@dataclass(eq=False)
class Made:
    """An object of a library's class, such as `Agent(...)`."""

    kind: str
    arguments: list[Any]
    keywords: dict[str, Any]
    name: str = ""  # of the first method that returned it, or variable that held it


@dataclass(eq=False)
class Definition:
    """A function or class of the project, with the names that its file has."""

    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    names: dict[str, Any]
    bound_to: "Instance | None" = None

    def has_decorator(self, name: str) -> bool:
        return any(last_name(decorator) == name for decorator in self.node.decorator_list)

    def members(self) -> dict[str, "Definition"]:
        inner = (node for node in self.node.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
        return {node.name: Definition(node, self.names) for node in inner}


@dataclass(eq=False)
class Instance:
    """An object of one of the project's classes."""

    definition: Definition
    attributes: dict[str, Any] = field(default_factory=dict)
    results: dict[str, Any] = field(default_factory=dict)  # CrewAI calls each decorated method once


@dataclass(eq=False)
class ProjectModule:
    """One of the project's files, imported whole."""

    names: dict[str, Any]


def last_name(node: ast.expr) -> str:
    """`tool` for `tool`, `tools.tool` and `tool("Search")`."""
    match node:
        case ast.Name(name) | ast.Attribute(attr=name):
            return name
        case ast.Call(inner) | ast.Subscript(inner):
            return last_name(inner)
    return ""
