"""Traces made by hand, in the shapes that instrumentation gives them. Times are in seconds."""

import json
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from uuid import uuid4

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

# Requests that real frameworks sent, a folder for each run, where this machine has some.
RECORDED = sorted(path.parent for path in Path(__file__).parents[4].glob("shared/traces/*/01.binpb"))
EPOCH = 1_780_000_000
TASK = "Is the blue kettle in stock, and when would it arrive?"
OUTPUT = "It is in stock, and arrives on Friday."


@dataclass
class Node:
    name: str
    start: float
    end: float
    attributes: dict = field(default_factory=dict)
    children: list = field(default_factory=list)
    events: list = field(default_factory=list)  # names and attributes
    error: str = ""


def flatten(root, trace_id=None):
    """The tree's spans in the order in which they end, as an exporter sends them."""
    trace_id, ids, spans = trace_id or uuid4().bytes, count(1), []

    def add(node, parent):
        span = Span(
            trace_id=trace_id,
            span_id=next(ids).to_bytes(8),
            parent_span_id=parent,
            name=node.name,
            start_time_unix_nano=EPOCH * 10**9 + round(node.start * 1e9),
            end_time_unix_nano=EPOCH * 10**9 + round(node.end * 1e9),
            attributes=pairs(node.attributes),
            events=[Span.Event(name=name, attributes=pairs(about)) for name, about in node.events],
            status=Status(code=Status.STATUS_CODE_ERROR, message=node.error) if node.error else None,
        )
        for child in node.children:
            add(child, span.span_id)
        spans.append(span)

    add(root, b"")
    return spans


def pairs(attributes):
    kinds = {str: "string_value", int: "int_value", float: "double_value", bool: "bool_value"}
    values = {key: value if type(value) in kinds else json.dumps(value) for key, value in attributes.items()}
    return [KeyValue(key=key, value=AnyValue(**{kinds[type(value)]: value})) for key, value in values.items()]


def request(spans, service="shop"):
    made = ExportTraceServiceRequest()
    resource = made.resource_spans.add()
    resource.resource.attributes.extend(pairs({"service.name": service}))
    resource.scope_spans.add().spans.extend(spans)
    return made.SerializeToString()


# The GenAI conventions, with messages as attributes


def said(role, text="", calls=()):
    parts = [{"type": "tool_call", "id": id, "name": name, "arguments": given} for id, name, given in calls]
    return {"role": role, "parts": [{"type": "text", "content": text}] * bool(text) + parts}


def workflow(start, end, *children, task=TASK, error=""):
    about = {"gen_ai.operation.name": "invoke_workflow", "gen_ai.input.messages": [said("user", task)]}
    return Node("invoke_workflow", start, end, about, list(children), error=error)


def agent(name, start, end, *children, error="", **more):
    about = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name, **more}
    return Node(f"invoke_agent {name}", start, end, about, list(children), error=error)


def chat(start, end, text="", calls=(), prompt="You help.", error="", **more):
    about = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "house-model",
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 20,
        "gen_ai.system_instructions": [{"type": "text", "content": prompt}],
        "gen_ai.input.messages": [said("user", TASK)],
        "gen_ai.output.messages": [said("assistant", text, calls)],
    }
    return Node("chat house-model", start, end, about | more, error=error)


def tool(name, start, end, arguments=None, result="Done.", *children, id="", error=""):
    about = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.id": id,
        "gen_ai.tool.call.arguments": arguments or {},
        "gen_ai.tool.call.result": result,
    }
    return Node(f"execute_tool {name}", start, end, about, list(children), error=error)


# One run of a shop's swarm, as each kind of instrumentation tells it. A step is a call, its arguments and its result.

STEPS = {
    "desk": [("transfer_to_stock", {}, "")],
    "stock": [("look_up", {"item": "kettle"}, "kettle: found"), ("transfer_to_delivery", {}, "")],
    "delivery": [("look_up", {"item": "van"}, "van: found"), (None, None, OUTPUT)],
}
PATH = list(STEPS)


def _swarm(step, wrap):
    clock, agents = count(1, 2), []
    for name, steps in STEPS.items():
        inside = [span for each, at in zip(steps, clock, strict=False) for span in step(name, at, f"call{at}", *each)]
        agents.append(wrap(name, inside[0].start - 0.1, inside[-1].end + 0.1, inside))
    return agents


def with_attributes(task=TASK):
    def step(name, at, id, called, given, result):
        yield chat(at, at + 1, "" if called else result, [(id, called, given)] if called else [], f"You are {name}.")
        if called:
            yield tool(called, at + 1.1, at + 1.5, given, result, id=id)

    return workflow(0, 12, *_swarm(step, lambda name, start, end, inside: agent(name, start, end, *inside)), task=task)


def with_events():
    """Messages are span events, and agents' spans repeat their calls' tokens."""

    def step(name, at, id, called, given, result):
        if called and called.startswith("transfer_to_"):
            called, given = "handoff_to_agent", {"agent_name": called.removeprefix("transfer_to_"), "message": "Yours."}
        content = {"toolUse": {"toolUseId": id, "name": called, "input": given}} if called else {"text": result}
        events = [
            ("gen_ai.system.message", {"content": [{"text": f"You are {name}."}]}),
            ("gen_ai.user.message", {"content": [{"text": TASK}]}),
            ("gen_ai.choice", {"message": [content]}),
        ]
        about = {key: value for key, value in chat(0, 0).attributes.items() if isinstance(value, str | int)}
        spans = [Node("chat", at, at + 1, about, events=events)]
        if called:
            about = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": called, "gen_ai.tool.call.id": id}
            events = [("gen_ai.tool.message", {"content": given}), ("gen_ai.choice", {"message": [{"text": result}]})]
            spans.append(Node("execute_tool", at + 1.1, at + 1.5, about, events=events))
        yield Node("cycle", at, at + 1.6, children=spans)

    def wrap(name, start, end, inside):
        return agent(name, start, end, *inside, **{"gen_ai.usage.input_tokens": 999, "gen_ai.usage.output_tokens": 99})

    return Node("swarm", 0, 12, children=_swarm(step, wrap), events=[("gen_ai.user.message", {"content": TASK})])


def with_openinference():
    """A graph's nodes are agents only by their metadata, each is nested in itself, and handoffs raise exceptions."""

    def kind(name, of, **more):
        where = {"langgraph_node": "step", "langgraph_checkpoint_ns": f"{of}:1|step:2", "lc_agent_name": of}
        return {"openinference.span.kind": name, "metadata": where, **more}

    def step(name, at, id, called, given, result):
        sent, got = "llm.input_messages.{}.message.", "llm.output_messages.0.message."
        about = {"llm.model_name": "house-model", "llm.token_count.prompt": 100, "llm.token_count.completion": 20}
        for place, (role, text) in enumerate([("system", f"You are {name}."), ("user", TASK)]):
            about |= {sent.format(place) + "role": role, sent.format(place) + "content": text}
        about[got + "role"] = "assistant"
        call = {"id": id, "function.name": called, "function.arguments": given}
        about |= {f"{got}tool_calls.0.tool_call.{key}": value for key, value in call.items()} if called else {}
        about |= {} if called else {got + "content": result}
        yield Node("Chat", at, at + 1, kind("LLM", name, **about))
        if called:
            about = {"tool.name": called, "output.value": {"type": "tool", "data": {"content": result}}}
            yield Node(called, at + 1.1, at + 1.5, kind("TOOL", name, **about))

    def wrap(name, start, end, inside):
        raised = [("exception", {"exception.type": "ParentCommand"})]
        inner = Node(name, start, end, kind("CHAIN", name), inside, raised)
        return Node(name, start, end, kind("CHAIN", name), [inner], raised)

    router = Node("pick_an_agent", 0.1, 0.2, kind("AGENT", "__start__") | {"output.value": "desk"})
    return Node(
        "Graph", 0, 12, {"openinference.span.kind": "CHAIN", "input.value": TASK}, [router, *_swarm(step, wrap)]
    )


SWARMS = [with_attributes, with_events, with_openinference]
