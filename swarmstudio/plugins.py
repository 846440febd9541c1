"""Plugins: installed packages that add tools and hooks through the `swarmstudio.plugins` entry point group."""

import logging
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from swarmstudio.engine.events import Event, Json
from swarmstudio.engine.ports import Hooks, ToolError
from swarmstudio.engine.spec import BUILT_IN_TOOLS

__all__ = ["Hooks", "Plugin", "ToolError"]

GROUP = "swarmstudio.plugins"

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """What an entry point refers to. A repeatable tool is one that is safe to run twice."""

    tools: Sequence[Callable[..., Any]] = ()
    repeatable_tools: Sequence[Callable[..., Any]] = ()
    hooks: Hooks | None = None


@dataclass(frozen=True)
class PluginTool:
    function: Callable[..., Any]
    repeatable: bool


@dataclass(frozen=True)
class Installed:
    tools: dict[str, PluginTool]
    hooks: dict[str, Hooks]


def tool_names() -> set[str]:
    return set(installed().tools)


def hooks() -> Hooks:
    return _EveryHook(installed().hooks)


@cache
def installed() -> Installed:
    found = Installed({}, {})
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
        label = f"{entry.name} ({entry.module})"
        try:
            _add(found, label, entry.load())
        except Exception:
            logger.exception("The plugin %s could not be loaded", label)
            found.hooks[label] = _NotLoaded(label)
    return found


def _add(found: Installed, label: str, plugin: object) -> None:
    if not isinstance(plugin, Plugin):
        raise TypeError(f"Its entry point must refer to a Plugin, not to a {type(plugin).__name__}.")
    for function in (*plugin.tools, *plugin.repeatable_tools):
        name = function.__name__
        if name in BUILT_IN_TOOLS or name in found.tools:
            raise ValueError(f"There is already a tool called {name}.")
        found.tools[name] = PluginTool(function, repeatable=function in plugin.repeatable_tools)
    if plugin.hooks:
        found.hooks[label] = plugin.hooks


class _NotLoaded(Hooks):
    """The plugin may have been a guard, so nothing passes without it."""

    def __init__(self, label: str) -> None:
        self._reason = f"The plugin {label} could not be loaded. An admin must fix or uninstall it."

    def refuse_tool(self, node: str, tool: str, arguments: Json) -> str:
        return self._reason

    def refuse_handoff(self, source: str, target: str, message: str) -> str:
        return self._reason


class _EveryHook(Hooks):
    """Every plugin's hooks as one. Each is given its own copy, so none can change what the run goes on with."""

    def __init__(self, hooks: Mapping[str, Hooks]) -> None:
        self._hooks = hooks
        self._listeners = {label: each for label, each in hooks.items() if type(each).on_event is not Hooks.on_event}

    def on_event(self, run_id: str, event: Event) -> None:
        for label, each in self._listeners.items():
            try:
                each.on_event(run_id, deepcopy(event))
            except Exception:
                logger.exception("The plugin %s failed on an event of run %s", label, run_id)

    def refuse_tool(self, node: str, tool: str, arguments: Json) -> str | None:
        return self._first_refusal(lambda each: each.refuse_tool(node, tool, deepcopy(arguments)))

    def refuse_handoff(self, source: str, target: str, message: str) -> str | None:
        return self._first_refusal(lambda each: each.refuse_handoff(source, target, message))

    def _first_refusal(self, ask: Callable[[Hooks], object]) -> str | None:
        for label, each in self._hooks.items():
            try:
                reason = ask(each)
            except Exception:
                logger.exception("The plugin %s failed while checking a call", label)
                return f"The plugin {label} failed while checking this call, so it is refused."
            if reason:
                return reason if isinstance(reason, str) else f"The plugin {label} refused this call."
        return None
