"""Running one tool. Its intent is stored first, so that after a crash the log says that it may have run."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.planner import turns
from swarmstudio.engine.ports import Function, ToolError, World
from swarmstudio.engine.prompt import offers
from swarmstudio.engine.replies import conversion
from swarmstudio.engine.runner.journal import Journal
from swarmstudio.engine.spec import Tool
from swarmstudio.engine.state.records import CallState, Turn

logger = logging.getLogger(__name__)


@dataclass
class ToolRun:
    graph: Graph
    world: World
    journal: Journal
    turn: Turn
    task: CallState

    async def run(self, later: Sequence[CallState] = ()) -> None:
        """Repeatable calls in a row run side by side. Any other runs alone, so the model's order holds around it."""
        together: list[ToolRun] = []
        for task in (self.task, *later) if later else ():
            if not await (each := replace(self, task=task))._is_repeatable():
                break
            together.append(each)
        if len(together) < 2:
            return await self._run()
        try:
            async with asyncio.TaskGroup() as group:
                for each in together:
                    group.create_task(each._run(), name=f"turn {self.turn.number}")
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None  # the worker tells a lost lease from a fault by its type

    async def _is_repeatable(self) -> bool:
        name = turns.tool_name(self.graph, self.turn, self.task)
        tool = self.graph.level(self.turn.node).tools.get(name)
        if tool is not None and tool.repeatable:
            return True
        try:
            return self._pick(name, await offers.functions(self.world.toolbox, name, tool)).repeatable
        except ToolError:
            return False

    async def _run(self) -> None:
        name = turns.tool_name(self.graph, self.turn, self.task)
        try:
            result, error = await self._call(name, self.graph.level(self.turn.node).tools.get(name)), False
        except ToolError as failure:
            result, error = str(failure), True
        call = self.task.call
        self.journal.emit(
            ev.ToolFinished(turn=self.turn.number, call=call.id, tool=call.function or name, result=result, error=error)
        )

    async def _call(self, name: str, tool: Tool | None) -> str:
        function = self._pick(name, await offers.functions(self.world.toolbox, name, tool))
        arguments = self._checked(function)
        repeatable = function.repeatable or (tool is not None and tool.repeatable)
        self.journal.emit(
            ev.ToolStarted(
                turn=self.turn.number,
                call=self.task.call.id,
                tool=function.name,
                arguments=arguments,
                repeatable=repeatable,
            )
        )
        if tool is None and name in offers.RUN_FUNCTIONS:
            return (
                self._remember(arguments) if name == "remember" else self.task.answer.text if self.task.answer else ""
            )
        await self.journal.flush()
        try:
            return await self.world.toolbox.call(name, tool, function.name, arguments)
        except ToolError:
            raise
        except Exception as error:
            logger.exception("The tool %s broke", name)
            raise ToolError(f"{name} broke with {type(error).__name__}.") from error

    def _pick(self, name: str, functions: Sequence[Function]) -> Function:
        wanted = self.task.call.function
        found = [function for function in functions if function.name == wanted or not wanted]
        if len(found) == 1:
            return found[0]
        if wanted:
            raise ToolError(f"{name} no longer offers {wanted}.")
        raise ToolError(f"{name} offers {len(found)} tools; a tool step needs exactly one, so name it under `only`.")

    def _checked(self, function: Function) -> ev.Json:
        """A model's own arguments were checked when its reply was read; a step's or a person's are checked here."""
        arguments = self.task.arguments
        if self.turn.kind == "agent" and arguments == self.task.call.arguments:
            return arguments
        # A step's placeholders are text, and its tool may want a number or an object.
        converted = conversion.convert(function.parameters, arguments)
        if converted.problem:
            raise ToolError(f"The arguments do not meet the schema: {converted.problem}.")
        arguments = dict(converted.value)
        if refusal := self.world.hooks.refuse_tool(self.turn.node, function.name, arguments):
            raise ToolError(f"Refused: {refusal}")
        return arguments

    def _remember(self, arguments: ev.Json) -> str:
        scope = arguments.get("scope", "thread")
        self.journal.emit(
            ev.Remembered(turn=self.turn.number, scope=scope, key=arguments["key"], value=arguments["value"])
        )
        return "Remembered."
