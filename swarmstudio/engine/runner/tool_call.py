"""Running one tool. Its intent is stored first, so that after a crash the log says that it may have run."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from swarmstudio import bounded
from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.planner.tool_calls import RunTool, own_arguments
from swarmstudio.engine.ports import Function, ToolError, World
from swarmstudio.engine.prompt import offers
from swarmstudio.engine.replies import conversion
from swarmstudio.engine.runner.journal import Journal
from swarmstudio.engine.spec import McpTool, Tool, definition
from swarmstudio.engine.state.records import CallState, Turn
from swarmstudio.engine.values import given

logger = logging.getLogger(__name__)


@dataclass
class ToolRun:
    graph: Graph
    world: World
    journal: Journal
    work: RunTool

    @property
    def turn(self) -> Turn:
        return self.work.turn

    @property
    def task(self) -> CallState:
        return self.work.task

    @property
    def tool(self) -> Tool | None:
        return self.graph.level(self.turn.node).tools.get(self.work.name)

    async def run(self) -> None:
        """Repeatable calls in a row run side by side. Any other runs alone, so the model's order holds around it."""
        together: list[ToolRun] = []
        for work in (self.work, *self.work.later) if self.work.later else ():
            if not await (each := replace(self, work=work))._is_repeatable():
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
        name, tool = self.work.name, self.tool
        if tool is not None and tool.repeatable:
            return True
        try:
            return self._pick(name, await offers.functions(self.world.toolbox, name, tool)).repeatable
        except ToolError:
            return False

    async def _run(self) -> None:
        name, tool = self.work.name, self.tool
        try:
            result, error = await self._call(name, tool), False
        except ToolError as failure:
            result, error = str(failure), True
        call = self.task.call
        self.journal.emit(
            ev.ToolFinished(
                turn=self.turn.number,
                call=call.id,
                tool=call.function or name,
                result=result,
                error=error,
                save_as=tool.save_as if tool else "",
            )
        )

    async def _call(self, name: str, tool: Tool | None) -> str:
        function = self._pick(name, await offers.functions(self.world.toolbox, name, tool))
        arguments = await self._checked(function)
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
        if definition(tool) is None and name in offers.RUN_FUNCTIONS:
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

    async def _checked(self, function: Function) -> ev.Json:
        """A model's own arguments were checked when its reply was read; all others are checked here."""
        task, supplied = self.task, self.work.given
        arguments = own_arguments(task, function.parameters, supplied)
        if self.turn.kind == "agent" and task.call.kind == "tool" and arguments == task.call.arguments and not supplied:
            return arguments
        # A step's placeholders are text, and its tool may want a number or an object.
        converted = await bounded.settled(conversion.convert, given.offered(function.parameters, supplied), arguments)
        if converted.problem:
            raise ToolError(f"The arguments do not meet the schema: {converted.problem}.")
        arguments = given.without(dict(converted.value), supplied) | await self._given(function)
        if refusal := self.world.hooks.refuse_tool(self.turn.node, function.name, arguments):
            raise ToolError(f"Refused: {refusal}")
        return arguments

    async def _given(self, function: Function) -> ev.Json:
        declared, typed = given.declared(function.parameters), ev.Json()
        definitions = {key: part for key, part in function.parameters.items() if key in ("$defs", "definitions")}
        for name, value in self.work.given.items():
            if name not in declared and isinstance(self.tool, McpTool):
                continue  # it is for another of the server's tools
            schema = {"type": "object", "properties": {name: declared.get(name, {})}, **definitions}
            converted = await bounded.settled(conversion.convert, schema, {name: value})
            if converted.problem:  # which quotes the value, and the model must not be shown that
                raise ToolError(f"The value that the run gives for {name} does not meet the tool's schema.")
            typed |= converted.value
        return typed

    def _remember(self, arguments: ev.Json) -> str:
        scope = arguments.get("scope", "thread")
        self.journal.emit(
            ev.Remembered(turn=self.turn.number, scope=scope, key=arguments["key"], value=arguments["value"])
        )
        return "Remembered."
