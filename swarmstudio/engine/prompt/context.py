"""What a model is shown for one call, fitted to the room that there is."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import chain
from operator import itemgetter

from swarmstudio.engine import schemas
from swarmstudio.engine.events import Exchange, RunStarted, TurnStarted
from swarmstudio.engine.graph import Graph, level_of, name_of
from swarmstudio.engine.ports import (
    AssistantMessage,
    Message,
    NoFiles,
    Offer,
    Prompt,
    Toolbox,
    ToolCall,
    ToolMessage,
    UserMessage,
)
from swarmstudio.engine.prompt import instructions, offers, recall, tool_images, transcript
from swarmstudio.engine.prompt.attachments import IMAGE_TOKENS, NOTHING, Attached, Attachments, of_the_task
from swarmstudio.engine.prompt.fitting import SHORTEST, PromptPart, fit, size
from swarmstudio.engine.prompt.quoting import inert
from swarmstudio.engine.spec import DRY_RUN, Agent, McpTool
from swarmstudio.engine.state import fold, report
from swarmstudio.engine.state.records import Scope, State, Step, Turn
from swarmstudio.engine.values.filling import Values
from swarmstudio.text import estimate_tokens, shorten

# After these notices the prompt is written afresh, with these kinds of offer.
_OFFERED_AFTER = {
    "must_hand_off": ("handoff", "delegate", "tool"),
    "tools_withheld": ("handoff", "delegate"),
    "early_handoff": (),
}
_LONGEST_REPEATED = 1000  # characters of a task


@dataclass(frozen=True)
class Shown:
    prompt: Prompt
    size: int  # estimated tokens
    left_out: str  # in words; empty if it is whole
    exchanges: Sequence[int] = ()  # the numbers of those that the messages begin with


@dataclass(frozen=True)
class _Standing:
    """What is the same in every call of one agent."""

    agent: Agent
    offers: Sequence[Offer]
    system: str
    size: int


@dataclass
class Context:
    graph: Graph
    state: State
    toolbox: Toolbox
    attachments: Attachments = field(default_factory=lambda: Attachments(NoFiles()))
    _standing: dict[str, _Standing] = field(default_factory=dict)
    _blocks: dict[int, PromptPart[str]] = field(default_factory=dict)

    async def show(self, turn: Turn, room: int | None) -> Shown:
        """Raises ToolError if one of the agent's tools cannot say what it offers."""
        state, values = self.state, Values(self.graph, self.state, turn.node, turn.scope, turn.trail, inert)
        standing = await self._stand(values, turn.matched.withheld if turn.matched and not turn.steps else ())
        own = transcript.own_turns(state, turn)
        if (state.start.files or state.start.history) and (files := state.start.thread_files):
            await self.attachments.open(files)
        history = self._history(turn, standing.agent)
        others = self._others(own[0], standing.agent)
        steps = [_step(earlier, step) for earlier in own for step in earlier.steps]
        reminder = turn.steps[-1].reminder if turn.steps else None
        afresh = reminder if reminder and reminder.kind in _OFFERED_AFTER else None
        if afresh:  # its own calls become attributed text, and a router's answer goes, which leaves nothing to copy
            standing = _narrowed(standing, values, _OFFERED_AFTER[afresh.kind])
            with_text = not standing.agent.must_hand_off
            others += [_block(earlier, done) for earlier in own if (done := transcript.activity(earlier, with_text))]
            steps = []
        task = inert(state.task(turn.scope))
        memory, forgone = state.memory, ""
        if memory and room is not None:
            free = room - standing.size - estimate_tokens(task + instructions.cue(values, standing.agent, True, {}))
            memory, forgone = recall.within(memory, task, max(free // 4, free - size(history, others, steps)))
        cue = instructions.cue(values, standing.agent, bool(others), memory)
        cue = _with_line(cue, _with_request(afresh.reminder, task) if afresh else _likely_route(turn))
        again = [] if afresh else self._asked_again(turn, standing.agent, task)
        results = (text for step in steps for text in tool_images.results_of(step.content))
        named = tool_images.named_in(chain([other.content for other in others], results))
        returned = await self.attachments.returned(named, room) if named else {}
        fixed, attached = standing.size + estimate_tokens(task + cue + (task if again else "")), NOTHING
        fixed += IMAGE_TOKENS * len(returned)
        if state.start.files:
            share = None if room is None else max((room - fixed) // 2, room - fixed - size(history, others, steps))
            attached = self.attachments.within(of_the_task(state, turn.scope), share)
        fitted = fit(fixed + attached.size, room, history, others, steps)
        gap = ["[Earlier parts are left out to save space.]"] if fitted.left_out else []
        images, own_steps = tool_images.place(returned, fitted.others, fitted.steps) if returned else ((), fitted.steps)
        texts = (task, attached.text, *gap, *fitted.others, tool_images.caption(images), cue)
        messages: list[Message] = [
            *(message for exchange in fitted.history for message in exchange),
            UserMessage("\n\n".join(filter(None, texts)), attached.images + images),
            *again,
            *(message for step in own_steps for message in step),
        ]
        numbers = (
            [exchange.number for exchange in state.start.history[-len(fitted.history) :]] if fitted.history else ()
        )
        left_out = " ".join(filter(None, (attached.left_out, fitted.left_out, forgone)))
        return Shown(self._prompt(turn, standing, messages), fitted.size, left_out, numbers)

    def _asked_again(self, turn: Turn, agent: Agent, task: str) -> list[Message]:
        """For a person's message that was only passed along. A small model would copy the handoff, not answer."""
        state = self.state
        if self.graph.team.output != "conversation" or turn.via != "handoff" or turn.scope or agent.task:
            return []
        is_unanswered = 0 < len(task) <= _LONGEST_REPEATED and not any(t.text for t in state.turns[: turn.number - 1])
        if is_unanswered and report.speaks_to_person(self.graph, state, turn, state.scopes[0]):
            return [AssistantMessage("Understood."), UserMessage(task)]
        return []

    def _prompt(self, turn: Turn, standing: _Standing, messages: list[Message]) -> Prompt:
        agent, reminder = standing.agent, turn.steps[-1].reminder if turn.steps else None
        return Prompt(
            system=standing.system,
            messages=messages,
            offers=standing.offers,
            settings=self.graph.settings(turn.node),
            must_call=instructions.must_call(self.graph, turn.node, agent),
            output_schema=agent.output_schema,
            node=turn.node,
            node_history=self.state.node_history[: max(0, turn.number)],
            missed_call=reminder is not None and reminder.kind in ("empty_reply", "must_hand_off"),
        )

    async def _stand(self, values: Values, withheld: Sequence[str]) -> _Standing:
        path, is_plain = values.node, not self.state.scopes[values.scope].room and not withheld
        if is_plain and path in self._standing:
            return self._standing[path]
        agent = self.graph.nodes[path]
        if not isinstance(agent, Agent):
            raise ValueError(f"{path} is not an agent, so no model is called for it.")
        offered = await offers.offers(values, agent, self.toolbox)
        offered = [offer for offer in offered if offer.kind != "handoff" or offer.target not in withheld]
        system = instructions.system(values, agent, offered)
        listed = schemas.compact([(offer.name, offer.description, offer.parameters) for offer in offered])
        standing = _Standing(agent, offered, system, estimate_tokens(system + listed) + 20 * len(offered))
        # An MCP server may change its tools during a run.
        has_server = any(isinstance(self.graph.level(path).tools.get(name), McpTool) for name in agent.tools)
        if is_plain and not values.varied and not has_server:
            self._standing[path] = standing
        return standing

    def _history(self, turn: Turn, agent: Agent) -> list[PromptPart[list[Message]]]:
        """A delegate, an item and an output guard go without. An input guard needs it to make sense of "yes, 12A"."""
        room = self.state.scopes[self.state.scopes[turn.scope].room]
        is_input_guard = room.guard and room.guard.stage == "input" and agent.sees is None and room.parent == 0
        shown = self.state.start.history if room.id == 0 or is_input_guard else []
        return [_exchange(number, exchange, self.attachments) for number, exchange in enumerate(shown, 1)]

    def _others(self, turn: Turn, agent: Agent) -> list[PromptPart[str]]:
        state = self.state
        fans = [state.scopes[fan] for fan in turn.trail.fans]
        if agent.sees is None:
            blocks = [(other.number, self._block(other)) for other in transcript.lineage(state, turn)]
            return self._in_order(blocks, [fan for fan in fans if fan.room == state.scopes[turn.scope].room])
        visible = tuple(f"{path}/" for name in agent.sees if (path := self.graph.find(level_of(turn.node), name)))
        fans = [fan for fan in fans if f"{fan.node}/".startswith(visible)]
        summed_up = {number for fan in fans for number in fan.turns}
        # A handoff's message is addressed to this agent, whoever else it may see.
        blocks = [
            (other.number, self._block(other) if shown else _block(other, ""))
            for other in transcript.ancestry(state, turn)
            if other.number not in summed_up
            if (shown := f"{other.node}/".startswith(visible))
            or (other.number in turn.after and transcript.handoff(other))
        ]
        return self._in_order(blocks, fans)

    def _in_order(self, blocks: list[tuple[int, PromptPart[str]]], fans: list[Scope]) -> list[PromptPart[str]]:
        if fans:
            blocks += [(self.state.fans[fan.id].turns_before, _results(self.state, fan)) for fan in fans]
            blocks.sort(key=itemgetter(0))
        return [section for _, section in blocks]

    def _block(self, turn: Turn) -> PromptPart[str]:
        if turn.number not in self._blocks:
            self._blocks[turn.number] = _block(turn, transcript.activity(turn))
        return self._blocks[turn.number]


async def preview(graph: Graph, path: str, toolbox: Toolbox, task: str) -> Prompt:
    """What an agent gets when it is the first to take a task."""
    inputs = {name: f"{{{name}}}" for name in graph.input_names}
    state = fold.begin(RunStarted(task=task, inputs=inputs, default_model=DRY_RUN, entry=path, at=datetime.now(UTC)))
    fold.apply(state, TurnStarted(turn=1, node=path, kind="agent", arrivals=list(state.arrivals)))
    return (await Context(graph, state, toolbox).show(state.turn(1), None)).prompt


def _exchange(number: int, exchange: Exchange, attachments: Attachments) -> PromptPart[list[Message]]:
    task, reply, files = inert(exchange.task), exchange.reply or "(no reply)", exchange.files

    def written(task: str, notes: str, reply: str, files: Attached) -> tuple[list[Message], int]:
        asked = UserMessage("\n\n".join(filter(None, (task, files.text, notes))), files.images)
        tokens = estimate_tokens(asked.text + reply) + IMAGE_TOKENS * len(files.images) + 10
        return [asked, AssistantMessage(reply)], tokens

    def cut(length: int) -> tuple[list[Message], int]:
        return written(shorten(task, length // 2), "", shorten(reply, length // 2), attachments.cut(files, length))

    def brief(length: int) -> tuple[list[Message], int]:
        notes = transcript.with_shorter_results(exchange.notes, length)
        return written(task, notes, reply, attachments.cut(files, length))

    whole = written(task, exchange.notes, reply, attachments.cut(files))
    return PromptPart(
        f"earlier message {number}", *whole, cut, brief if files or len(exchange.notes) > SHORTEST else None
    )


def _block(turn: Turn, body: str) -> PromptPart[str]:
    def cut(length: int) -> tuple[str, int]:
        text = transcript.block(turn, shorten(body, length))
        return text, estimate_tokens(text)

    def brief(length: int) -> tuple[str, int]:
        text = transcript.block(turn, transcript.activity(turn, result_length=length))
        return text, estimate_tokens(text) + 1

    whole = transcript.block(turn, body)
    return PromptPart(f"turn {turn.number}", whole, estimate_tokens(whole) + 1, cut, brief if body else None)


def _results(state: State, fan: Scope) -> PromptPart[str]:
    def cut(length: int | None) -> tuple[str, int]:
        text = transcript.results(state, fan, length)
        return text, estimate_tokens(text) + 1

    return PromptPart(f"the results of {fan.node}", *cut(None), cut)


def _step(turn: Turn, step: Step) -> PromptPart[list[Message]]:
    def cut(length: int | None, result_length: int | None = None) -> tuple[list[Message], int]:
        calls = tuple(ToolCall(c.id, c.name, schemas.compact(c.arguments), c.extra) for c in step.reply.calls)
        results = [transcript.result(task, result_length) for task in step.calls]
        text = step.reply.text if calls or step.reply.text.strip() else "(no reply)"
        if length is not None:
            share = max(1, length // (len(results) + bool(text)))
            text, results = shorten(text, share), [shorten(result, share) for result in results]
        reminder = step.reminder.reminder if step.reminder else ""
        if reminder and results:  # Mistral refuses a user's message straight after a tool's
            results[-1], reminder = f"{results[-1]}\n\n[Now] {reminder}", ""
        messages: list[Message] = [AssistantMessage(text, calls, step.reply.reasoning, step.reply.signed)]
        messages += [ToolMessage(call.id, call.name, result) for call, result in zip(calls, results, strict=True)]
        messages += [UserMessage(reminder)] if reminder else []
        tokens = sum(estimate_tokens(message.text) + 5 for message in messages)
        return messages, tokens + sum(estimate_tokens(call.name + call.arguments) + 10 for call in calls)

    return PromptPart(f"a call of turn {turn.number}", *cut(None), cut, lambda length: cut(None, length))


def _narrowed(standing: _Standing, values: Values, kinds: Sequence[str]) -> _Standing:
    offered = [offer for offer in standing.offers if offer.kind in kinds]
    return replace(standing, offers=offered, system=instructions.system(values, standing.agent, offered))


def _with_request(reminder: str, task: str) -> str:
    """A small model responds to what it read last."""
    return f"{reminder} This is the request:\n\n{task}" if 0 < len(task) <= _LONGEST_REPEATED else reminder


def _with_line(cue: str, line: str) -> str:
    return (f"{cue}\n" if cue else "[Now] ") + line if line else cue


def _likely_route(turn: Turn) -> str:
    """It names no example, since those may be other people's messages."""
    matched = turn.matched
    if matched is None or matched.likeness != "unsure" or matched.problem or turn.steps:
        return ""
    where = "are usually yours to answer" if matched.route == turn.node else f"usually go to {name_of(matched.route)}"
    return f"Messages like this one {where}."
