"""The ways to start a run, and to carry on one that waits."""

import asyncio
from typing import Unpack

from swarmstudio.engine.events import Asked, Json
from swarmstudio.errors import Refused
from swarmstudio.sdk.execution import Result
from swarmstudio.sdk.starting import Inputs, RunOptions, TeamSource, prepare
from swarmstudio.sdk.streaming import RunStream, finish, finish_async
from swarmstudio.sdk.supplies import Functions


def run(
    team: TeamSource,
    task: str,
    *,
    model: str | None = None,
    inputs: Inputs | None = None,
    tools: Functions = (),
    **options: Unpack[RunOptions],
) -> Result:
    """Run a team, given as a path or a mapping, until it ends or waits for a person.

    `model` is used in place of every model in the team, and `tools` are functions. Raises Refused if the run cannot
    start. A run that fails raises nothing: its result has the status and the reason.
    """
    return finish(prepare(team, task, model, inputs, tools, options))


async def arun(
    team: TeamSource,
    task: str,
    *,
    model: str | None = None,
    inputs: Inputs | None = None,
    tools: Functions = (),
    **options: Unpack[RunOptions],
) -> Result:
    """`run`, on the caller's event loop. Cancelling it stops the run."""
    return await finish_async(await asyncio.to_thread(prepare, team, task, model, inputs, tools, options))


def stream(
    team: TeamSource,
    task: str,
    *,
    model: str | None = None,
    inputs: Inputs | None = None,
    tools: Functions = (),
    text: bool = False,
    **options: Unpack[RunOptions],
) -> RunStream:
    """`run`, as events for `for` or `async for`. With `text`, the chunks of each model's reply come among them."""
    return RunStream(prepare(team, task, model, inputs, tools, options), text)


def resume(
    result: Result, answer: str | bool, *, to: Asked | None = None, arguments: Json | None = None, reason: str = ""
) -> Result:
    """Answer one of `result.pending`, by default the first, and run on.

    A question takes a text. An approval takes True, perhaps with changed `arguments`, or False with a `reason`.
    Raises Refused if the answer does not fit, and the run then still waits.
    """
    result._execution.answer(to or _first_pending(result), answer, arguments, reason)
    return finish(result._execution)


async def aresume(
    result: Result, answer: str | bool, *, to: Asked | None = None, arguments: Json | None = None, reason: str = ""
) -> Result:
    """`resume`, on the caller's event loop."""
    await asyncio.to_thread(result._execution.answer, to or _first_pending(result), answer, arguments, reason)
    return await finish_async(result._execution)


def _first_pending(result: Result) -> Asked:
    if not result.pending:
        raise Refused("This run waits for no answer. To send the next message, run the team with after=result.")
    return result.pending[0]
