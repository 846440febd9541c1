"""What one span is, by OpenTelemetry's GenAI conventions or by OpenInference's."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from runs.traces.reader.messages import SeenMessage, arguments_in, messages_in, text_in, unflattened
from runs.traces.reader.spans import ReceivedSpan, json_in, list_in, mapping_in, name_in
from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Usage
from swarmstudio.text import as_text

SpanRole = Literal["model", "tool", "agent", "node"]

_OPERATIONS: dict[str, SpanRole] = {
    "chat": "model",
    "text_completion": "model",
    "generate_content": "model",
    "execute_tool": "tool",
    "retrieval": "tool",
    "invoke_agent": "agent",
}
_KINDS: dict[str, SpanRole] = {"LLM": "model", "TOOL": "tool", "RETRIEVER": "tool", "AGENT": "agent"}
# The nodes of LangGraph's ready-made agent loops. Those of middleware have a dot in their names.
_LOOP_NODES = ("agent", "model", "tools", "pre_model_hook", "post_model_hook", "generate_structured_response")
_TRANSFER = re.compile(r"(?:transfer|hand_?off)(?:_back)?_to_(.+)", re.IGNORECASE)
_SETTINGS = ("temperature", "max_tokens", "top_p", "top_k", "seed", "frequency_penalty", "presence_penalty")


@dataclass
class ModelSpan:
    start: int
    end: int
    agent: str  # if the span itself says
    provider: str
    model: str
    address: str
    sent: list[SeenMessage]
    tools: list[Json]  # each with a name, a description and parameters
    settings: Json
    reply: SeenMessage
    usage: Usage
    error: str


@dataclass
class ToolSpan:
    start: int
    end: int
    agent: str
    name: str
    call: str
    arguments: Json
    result: str
    error: str
    definition: Json
    passes_to: str  # if the span says for certain that it is a handoff


def role_of(span: ReceivedSpan) -> SpanRole | None:
    """A `node` is a step of a graph, which is an agent only if it calls a model."""
    operation = span.text("gen_ai.operation.name")
    role = _OPERATIONS.get(operation) or _KINDS.get(span.text("openinference.span.kind").upper())
    if role in ("model", "tool"):
        return role
    if "langgraph_node" in span.metadata or "lc_agent_name" in span.metadata:
        # Its instrumentation calls any span an agent that has the word in its name.
        is_step = span.name in (span.metadata.get("lc_agent_name"), _outer_node(span))
        return "node" if is_step else None
    if role or operation or "openinference.span.kind" in span.attributes:
        return role
    return "model" if span.first("gen_ai.request.model") and _usage(span).output_tokens is not None else None


def agent_named(span: ReceivedSpan) -> str:
    """The agent that a span says it is, or is of."""
    said = span.text("gen_ai.agent.name", "agent.name", "graph.node.id") or span.metadata.get("lc_agent_name")
    return name_in(said or _outer_node(span))


def title_of(span: ReceivedSpan) -> str:
    """Its name, less the operation's."""
    return name_in(span.name.removeprefix(span.text("gen_ai.operation.name"))) or name_in(span.name)


def model_use(span: ReceivedSpan) -> ModelSpan:
    given = mapping_in(span.first("llm.invocation_parameters"))
    sent = inputs(span) or messages_in(_listed(span.first("input.value")), "user")
    if not any(message.role == "system" for message in sent):
        sent = [*instructions(span), *sent]
    reply = _as_one(outputs(span) or messages_in(span.first("output.value"), "assistant"))
    reasons = list_in(span.first("gen_ai.response.finish_reasons", "llm.finish_reason"))
    reply.finish_reason = name_in(reasons[0]) if reasons else reply.finish_reason
    settings = {name: span.attributes.get(f"gen_ai.request.{name}", given.get(name)) for name in _SETTINGS}
    host = span.text("server.address")
    return ModelSpan(
        span.start,
        span.end,
        agent=agent_named(span),
        provider=name_in(span.first("gen_ai.provider.name", "llm.provider", "llm.system", "gen_ai.system")),
        model=name_in(span.first("gen_ai.request.model", "llm.model_name", "gen_ai.response.model")),
        address=as_text(given.get("base_url")) or (host and f"https://{host}"),
        sent=sent,
        tools=offered_tools(span),
        settings={name: value for name, value in settings.items() if value is not None},
        reply=reply,
        usage=_usage(span),
        error=span.error,
    )


def tool_use(span: ReceivedSpan) -> ToolSpan:
    said = dict(span.events)
    result = span.first("gen_ai.tool.call.result", "output.value")
    if result is None:
        result = "\n".join(message.text for message in outputs(span)) or _documents(span)
    arguments = span.first("gen_ai.tool.call.arguments", "input.value")
    if arguments is None:
        calls = (call.arguments for message in inputs(span) for call in message.calls)
        arguments = said.get("gen_ai.tool.message", {}).get("content") or next(calls, None)
    name = name_in(span.first("gen_ai.tool.name", "tool.name")) or title_of(span) or "tool"
    about = span.text("gen_ai.tool.description", "tool.description")
    parameters = mapping_in(span.first("gen_ai.tool.json_schema", "tool.parameters"))
    text = text_in(result)
    return ToolSpan(
        span.start,
        span.end,
        agent=agent_named(span),
        name=name,
        call=name_in(span.first("gen_ai.tool.call.id", "tool.id", "tool_call.id")),
        arguments=arguments_in(arguments),
        result=text,
        error=span.error or (text or "It failed." if span.text("gen_ai.tool.status") == "error" else ""),
        definition={"name": name, "description": about, "parameters": parameters},
        passes_to=_passes_to(span, result),
    )


def target_of(tool: str, arguments: Json) -> str:
    """The agent that a call would hand off to, going by its name. A bank's `transfer_to_savings` matches too."""
    if not (found := _TRANSFER.fullmatch(tool)):
        return ""
    return name_in(arguments.get("agent_name")) or found[1]


def inputs(span: ReceivedSpan) -> list[SeenMessage]:
    if listed := _recorded(span, "gen_ai.input.messages", "llm.input_messages.", "gen_ai.prompt."):
        return messages_in(listed, "user")
    events = ((name.split("."), about) for name, about in span.events)
    return [
        message
        for name, about in events
        if len(name) == 3 and name[::2] == ["gen_ai", "message"]
        for message in messages_in([{"role": name[1]} | about], name[1])
    ]


def outputs(span: ReceivedSpan) -> list[SeenMessage]:
    listed = _recorded(span, "gen_ai.output.messages", "llm.output_messages.", "gen_ai.completion.")
    choices = [{"role": "assistant"} | about for name, about in span.events if name == "gen_ai.choice"]
    return messages_in(listed or choices, "assistant")


def instructions(span: ReceivedSpan) -> list[SeenMessage]:
    text = "\n".join(message.text for message in messages_in(_recorded(span, "gen_ai.system_instructions"), "system"))
    return [SeenMessage("system", text)] if text else []


def asked(span: ReceivedSpan) -> str:
    """The task of an agent or a whole run: the latest message from the user."""
    return last_said(inputs(span), "user") or _plain(span.first("input.value"))


def answered(span: ReceivedSpan) -> str:
    return last_said(outputs(span), "assistant") or _plain(span.first("output.value"))


def last_said(messages: list[SeenMessage], role: str) -> str:
    return next((message.text for message in reversed(messages) if message.role == role and message.text), "")


def offered_tools(span: ReceivedSpan) -> list[Json]:
    flattened = (tool.get("json_schema") for tool in unflattened(span.attributes, "llm.tools."))
    tools = map(mapping_in, list_in(_recorded(span, "gen_ai.tool.definitions")) or flattened)
    return [
        {
            "name": name,
            "description": as_text(tool.get("description")),
            "parameters": mapping_in(tool.get("parameters") or tool.get("input_schema") or tool.get("inputSchema")),
        }
        for tool in (mapping_in(tool.get("function")) or tool for tool in tools)
        if (name := name_in(tool.get("name")))
    ]


def _recorded(span: ReceivedSpan, name: str, *prefixes: str) -> Any:
    """As an attribute, flattened into many, or on the event that holds an operation's details."""
    if value := span.attributes.get(name):
        return value
    flattened = (unflattened(span.attributes, prefix) for prefix in prefixes)
    return next(filter(None, flattened), None) or next((about[name] for _, about in span.events if name in about), None)


def _listed(request: Any) -> Any:
    """The messages of a provider's request, or the value itself."""
    found = json_in(request)
    return found.get("messages", found.get("input", as_text(request))) if isinstance(found, dict) else found


def _as_one(messages: list[SeenMessage]) -> SeenMessage:
    return SeenMessage(
        "assistant",
        "\n".join(filter(None, (message.text for message in messages))),
        "\n".join(filter(None, (message.reasoning for message in messages))),
        [call for message in messages for call in message.calls if call.name],
        messages[-1].finish_reason if messages else "",
    )


def _usage(span: ReceivedSpan) -> Usage:
    def count(*names: str, openinference: str) -> int | None:
        return span.count(*(f"gen_ai.usage.{name}" for name in names), f"llm.token_count.{openinference}")

    return Usage(
        count("input_tokens", "prompt_tokens", openinference="prompt"),
        count("output_tokens", "completion_tokens", openinference="completion"),
        count("cache_read.input_tokens", "cache_read_input_tokens", openinference="prompt_details.cache_read") or 0,
        count("cache_creation.input_tokens", "cache_write_input_tokens", openinference="prompt_details.cache_write")
        or 0,
        count("reasoning.output_tokens", openinference="completion_details.reasoning") or 0,
        span.number("swarmstudio.cost", "gen_ai.usage.cost", "llm.cost.total"),
    )


def _outer_node(span: ReceivedSpan) -> str:
    """The node of LangGraph's outermost graph that the span is in."""
    node = as_text(span.metadata.get("langgraph_checkpoint_ns")).partition(":")[0]
    return "" if node in _LOOP_NODES or node.startswith("__") or "." in node else node


def _passes_to(span: ReceivedSpan, result: Any) -> str:
    if span.name.startswith("handoff to "):  # the OpenAI Agents SDK's
        return name_in(span.name.removeprefix("handoff to "))
    command = mapping_in(result) if "langgraph_node" in span.metadata else {}
    return name_in(command.get("goto")) if command.get("graph") == "__parent__" else ""


def _documents(span: ReceivedSpan) -> str:
    found = unflattened(span.attributes, "retrieval.documents.")
    return "\n\n".join(as_text(mapping_in(each.get("document")).get("content")) for each in found)


def _plain(value: Any) -> str:
    """A value that is a text, and not a framework's state."""
    return value if isinstance(value, str) and isinstance(json_in(value), str) else ""
