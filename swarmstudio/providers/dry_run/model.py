"""The model `dry-run`. It is no language model: it walks the team's edges, so that the wiring can be watched."""

import asyncio
import json
import re
from functools import reduce
from typing import Any

from swarmstudio.engine.events import Json
from swarmstudio.engine.graph import Graph, name_of
from swarmstudio.engine.ports import AssistantMessage, Offer, Prompt, Reply, Request, Stream, ToolCall, Usage
from swarmstudio.engine.spec import DRY_RUN, Condition, Schema, Settings
from swarmstudio.providers.dry_run.samples import sample
from swarmstudio.providers.dry_run.walk import Walk
from swarmstudio.providers.formats.chat_completions import request as chat_completions
from swarmstudio.providers.server import Chat

SECONDS_PER_WORD = 0.02
PACED_TURNS = 25  # a very large team hurries after these
NOTE = "This is a dry run, so no language model was asked."
_ITEMS = ["sample item 1", "sample item 2"]


class DryRun:
    def __init__(self, graph: Graph, seconds_per_word: float = SECONDS_PER_WORD) -> None:
        self._graph = graph
        self._seconds_per_word = seconds_per_word

    async def window(self, settings: Settings) -> int | None:
        return None

    async def prepare(self, prompt: Prompt) -> Request:
        body = chat_completions.write(Chat(DRY_RUN, prompt.system, prompt.messages, Settings(), prompt.offers)).json
        return Request({key: body[key] for key in ("model", "messages", "tools") if key in body}, "dry-run", prompt)

    async def send(self, request: Request, stream: Stream) -> Reply:
        text, offers = self._decide(request.prompt)
        turns = len(request.prompt.node_history)
        for word in re.findall(r"\S+\s*", text):
            stream("text", word)
            await asyncio.sleep(self._seconds_per_word if turns <= PACED_TURNS else 0)
        prefix = f"dry_{turns}_{len(request.prompt.messages)}"
        calls = tuple(ToolCall(f"{prefix}_{n}", offer.name, _arguments(offer)) for n, offer in enumerate(offers))
        return Reply(text=text, calls=calls, usage=Usage(0, 0))

    def cost(self, usage: Usage) -> float | None:
        return 0.0

    def _decide(self, prompt: Prompt) -> tuple[str, list[Offer]]:
        walk = Walk(self._graph, prompt.node, prompt.node_history)
        tried = {call.name for said in prompt.messages if isinstance(said, AssistantMessage) for call in said.calls}
        untried = [offer for offer in prompt.offers if offer.name not in tried]
        name = name_of(prompt.node)
        if tools := walk.tools(untried):
            return f"{NOTE} {name} tries {_listed(tools)} with sample values.", tools
        if delegates := walk.delegates(untried):
            return f"{NOTE} {name} gives a task to {_listed(delegates)}.", delegates
        if handoff := walk.handoff(untried, self._graph.is_router(prompt.node)):
            return f"{NOTE} A real one would do the work of {name} here. Next is {_listed([handoff])}.", [handoff]
        return _answer(prompt, walk), []


def _listed(offers: list[Offer]) -> str:
    return ", ".join(offer.name if offer.kind == "tool" else name_of(offer.target) for offer in offers)


def _arguments(offer: Offer) -> str:
    arguments = sample({"type": "object", **offer.parameters})
    if offer.kind == "handoff":
        arguments["message"] = "Dry run: over to you."
    elif offer.kind == "delegate":
        arguments["task"] = "Dry run: do your part."
    return json.dumps(arguments)


def _answer(prompt: Prompt, walk: Walk) -> str:
    wanted, unwanted = walk.conditions()
    lists = [] if prompt.output_schema else walk.lists()
    if "" in lists:
        return json.dumps(_ITEMS)
    if prompt.output_schema is not None or (wanted and wanted.field) or lists:
        record = _record(prompt, wanted, unwanted)
        for field in lists:
            *way, key = field.split(".")
            reduce(lambda holder, step: holder.setdefault(step, {}), way, record)[key] = _ITEMS
        return json.dumps(record, ensure_ascii=False)
    if wanted and wanted.contains is None:
        return wanted.equals if isinstance(wanted.equals, str) else json.dumps(wanted.equals)
    wordings = (f"{NOTE} A real one would answer here as {name_of(prompt.node)}.", NOTE, "Dry run.")
    avoided = [condition.contains.casefold() for condition in unwanted if condition.contains]
    text = next((text for text in wordings if not any(word in text.casefold() for word in avoided)), "…")
    return " ".join(filter(None, [text, wanted.contains if wanted else None, walk.stop_phrase()]))


def _record(prompt: Prompt, wanted: Condition | None, unwanted: list[Condition]) -> Any:
    """A JSON reply that meets one condition and, as far as its schema allows, none of the others."""
    schema = prompt.output_schema or {"type": "object"}
    record = sample(schema)
    if not isinstance(record, dict):
        return record
    for field in {condition.field for condition in unwanted if condition.field}:
        taken = [condition.equals for condition in unwanted if condition.field == field]
        holder, key, about = _place(record, schema, field)
        choices = about.get("enum") or [holder.get(key), False if about.get("type") == "boolean" else 0]
        holder[key] = next((choice for choice in choices if choice not in taken), choices[0])
    if wanted and wanted.field:
        holder, key, _ = _place(record, schema, wanted.field)
        holder[key] = wanted.equals
    elif wanted and wanted.contains:
        texts = [key for key, value in record.items() if isinstance(value, str)]
        record |= dict.fromkeys(texts[:1], wanted.contains)
    return record


def _place(record: Json, schema: Schema, field: str) -> tuple[Json, str, Schema]:
    """The object that holds a field such as `review.ok`, its key there, and its schema."""
    head, dot, rest = field.partition(".")
    is_nested = bool(dot) and isinstance(record.get(head), dict)
    about = schema.get("properties", {}).get(head if is_nested else field)
    about = about if isinstance(about, dict) else {}
    return _place(record[head], about, rest) if is_nested else (record, field, about)
