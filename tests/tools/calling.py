"""Calling one tool in a toolbox of its own."""

import asyncio

import pytest

from swarmstudio.engine.ports import ToolError
from swarmstudio.tools.supplies import SecretValue, Supplies
from swarmstudio.tools.toolbox import open_toolbox
from tests.support.waiting import wait_for

KEY = 's3cr3t/k+y&="é 9z'
SUPPLIES = Supplies(secrets={"KEY": SecretValue("api.test", KEY)}, allowed_hosts=frozenset({"api.test", "other.test"}))


def taking(*names, **schemas):
    return {"type": "object", "properties": {name: {} for name in names} | schemas}


async def call(tool, arguments=None, supplies=SUPPLIES, **options):
    """`tool` is a definition, or the name of a built-in or a plugin's tool."""
    name, definition = (tool, None) if isinstance(tool, str) else ("lookup", tool)
    async with open_toolbox(supplies, **options) as toolbox:
        return await toolbox.call(name, definition, name, arguments or {})


async def failure(*arguments, **options):
    with pytest.raises(ToolError) as raised:
        await call(*arguments, **options)
    return str(raised.value)


async def until(condition):
    return await asyncio.to_thread(wait_for, condition)
