"""Runs a team through the real engine, in memory, with scripted replies.

    run = await play(document, [say("Hola", to="b"), say("Done.")])

`replies` is a list (one reply a call), a dict of such lists by node path, or a function of the Prompt. A reply is a
`Reply`, an exception to raise, or an async function that gives either.
"""

import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

from swarmstudio.engine import events
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.ports import Function, Hooks, Reply, Request, ToolCall, ToolError, Usage, World
from swarmstudio.engine.runner import driver
from swarmstudio.engine.runner.journal import now
from swarmstudio.engine.spec import Team
from swarmstudio.engine.state import fold, report
from swarmstudio.text import fill


def call(name, arguments=None, /, **fields):
    return ToolCall("", name, json.dumps(fields) if arguments is None else arguments)


def say(text="", *calls, to=None, message="Your turn.", **fields):
    """`to` is a target's wire name, or a list of them."""
    targets = [to] if isinstance(to, str) else to or []
    handoffs = [call(f"transfer_to_{target}", message=message) for target in targets]
    return Reply(text=text, calls=(*calls, *handoffs), **{"usage": Usage(10, 5)} | fields)


def slow(seconds, reply):
    async def later():
        await asyncio.sleep(seconds)
        return reply

    return later


async def never():
    await asyncio.Event().wait()


def team(nodes, *edges, **keys):
    """`nodes` is a mapping, or names with spaces between. An edge is a mapping, or "a > b", "a ? b" or "a - b"."""
    kinds = {">": "handoff", "?": "delegate", "-": "flow"}
    nodes = {name: {} for name in nodes.split()} if isinstance(nodes, str) else nodes
    short = {edge: edge.split() for edge in edges if isinstance(edge, str)}
    drawn = [
        {"from": short[edge][0], "to": short[edge][2], "kind": kinds[short[edge][1]]} if isinstance(edge, str) else edge
        for edge in edges
    ]
    return {"name": "Team", "nodes": nodes, "edges": drawn, **keys}


@dataclass
class ScriptedModel:
    replies: object
    tokens: int | None = None
    price: float | None = None
    prompts: list = field(default_factory=list)

    async def window(self, settings):
        return self.tokens

    async def prepare(self, prompt):
        messages = [{"role": type(message).__name__, "content": message.text} for message in prompt.messages]
        body = {"messages": [{"role": "system", "content": prompt.system}, *messages]}
        return Request(body | {"tools": [offer.name for offer in prompt.offers]}, "tools", prompt)

    async def send(self, request, stream):
        prompt = request.prompt
        self.prompts.append(prompt)
        self.stream = stream
        if callable(self.replies):
            reply = self.replies(prompt)
        else:
            reply = (self.replies[prompt.node] if isinstance(self.replies, dict) else self.replies).pop(0)
        reply = await reply() if callable(reply) else reply
        if isinstance(reply, Exception):
            raise reply
        stream("text", reply.text)
        return reply

    def cost(self, usage):
        return None if self.price is None else self.price * (usage.input_tokens + usage.output_tokens)


@dataclass
class FixedToolbox:
    """Every tool answers with its `reply`, unless `behaviour` has an async function for its name."""

    behaviour: dict = field(default_factory=dict)
    calls: list = field(default_factory=list)

    async def functions(self, name, tool):
        if tool is None:
            raise ToolError(f"There is no tool called {name}.")
        return [Function(name, tool.description, tool.parameters)]

    async def call(self, name, tool, function, arguments):
        self.calls.append((name, arguments))
        if name in self.behaviour:
            return await self.behaviour[name](**arguments)
        return fill(tool.reply, {key: str(value) for key, value in arguments.items()})


@asynccontextmanager
async def _always_free(model, waiting):
    yield


class Played:
    def __init__(self, document, replies, task="The task.", *, log=None, tokens=None, price=None, **keys):
        self.graph = Graph(Team.model_validate(document))
        self.model = keys.pop("model", None) or ScriptedModel(replies, tokens, price)
        self.world = World(
            run_id="run",
            model=self._model,
            admit=keys.pop("admit", _always_free),
            toolbox=keys.pop("toolbox", None) or FixedToolbox(),
            hooks=keys.pop("hooks", Hooks()),
            append=self._append,
            stream=lambda *piece: None,
            orders=asyncio.Queue(),
        )
        start = events.stamp(events.RunStarted(task=task, default_model="test/model", **keys), 1, now())
        self.lines = [events.dump(event) for event in log or [start]]
        self.commits = 0

    async def _model(self, name):
        return self.model

    async def _append(self, batch):
        assert [event.seq for event in batch] == list(range(len(self.lines) + 1, len(self.lines) + 1 + len(batch)))
        self.lines += [events.dump(event) for event in batch]
        self.commits += 1

    async def drive(self, *orders):
        """Takes the run up from its stored log, as a worker would."""
        self.world = replace(self.world, orders=asyncio.Queue())
        for order in orders:
            self.world.orders.put_nowait(order)
        await driver.drive(self.graph, self.state, self.world)
        return self

    async def answer(self, **fields):
        return await self.drive(events.Answered(id=self.summary.pending[0]["id"], **fields))

    async def until(self, kind, count=1):
        async with asyncio.timeout(10):
            while len(self.of(kind)) < count:  # noqa: ASYNC110
                await asyncio.sleep(0.001)

    @property
    def log(self):
        return [events.load(line) for line in self.lines]

    @property
    def state(self):
        return fold.fold(self.log)

    @property
    def summary(self):
        return report.summary(self.graph, self.state)

    @property
    def result(self):
        summary = self.summary
        return summary.status, summary.reason, " ".join(summary.node_history)

    @property
    def notices(self):
        return [notice.kind for notice in self.of("notice")]

    def of(self, kind):
        return [event for event in self.log if event.type == kind]

    def shown(self, node, call=-1):
        """All the text of one of a node's prompts, apart from its system message."""
        prompt = [prompt for prompt in self.model.prompts if prompt.node == node][call]
        return "\n".join(message.text for message in prompt.messages)


async def play(document, replies, task="The task.", **keys):
    return await Played(document, replies, task, **keys).drive()
