"""The functions and methods of Python's own that are followed."""

import textwrap
from collections.abc import Callable
from typing import Any

from designer.importers.python import operations
from designer.importers.python.configs import Configs
from designer.importers.python.effort import Effort
from designer.importers.python.texts import Texts
from designer.importers.python.values import Names, Unknown

_TEXT_FUNCTIONS: dict[str, Callable[[str], str]] = {"dedent": textwrap.dedent, "cleandoc": textwrap.dedent, "str": str}


class BuiltIns:
    def __init__(self, effort: Effort, texts: Texts, configs: Configs) -> None:
        self._effort, self._texts, self._configs = effort, texts, configs
        self.variables: dict[str, None] = {}  # of the environment, those whose defaults were taken

    def call(self, holder: Any, name: str, arguments: list[Any], keywords: Names) -> Any:
        match holder, arguments:
            case str(), _:
                return self._texts.call_method(holder, name, arguments, keywords)
            case list() | dict(), _ if name in operations.CHANGING:
                operations.change(holder, name, arguments)
                self._effort.spend(len(holder))
            case _ if (mapping := self._configs.as_mapping(holder)) is not None:
                return operations.read_mapping(mapping, name, arguments)
            case _, [str(variable), str(default)] if name == "getenv" or holder == Unknown("environ"):
                self.variables[variable] = None
                return default
            case None, [list(items)] if name in ("list", "tuple"):
                return list(items)
            case _, [str(text)] if name in _TEXT_FUNCTIONS:
                return _TEXT_FUNCTIONS[name](text)
        return Unknown("")
