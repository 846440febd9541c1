"""What was said in a run, as the attributes that the GenAI conventions have for it."""

from collections.abc import Iterable
from typing import Any

from opentelemetry.util.types import AttributeValue
from pydantic_core import to_json

from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state import report
from swarmstudio.engine.state.records import State
from swarmstudio.providers.formats.readable import SentCall, SentMessage, readable


def content_of(event: ev.Event, graph: Graph, state: State) -> dict[str, AttributeValue]:
    found = _content(event, graph, state).items()
    return {name: value if isinstance(value, str) else to_json(value).decode() for name, value in found if value}


def _content(event: ev.Event, graph: Graph, state: State) -> ev.Json:
    match event:
        case ev.RunStarted():
            return {"gen_ai.input.messages": [_message("user", event.task)]}
        case ev.RunEnded():
            output = [_message("assistant", report.output(graph, state)) | {"finish_reason": "stop"}]
            return {"gen_ai.output.messages": output, "swarmstudio.message": event.message}
        case ev.TurnEnded() if (turn := state.turn(event.turn)).text:
            return {"gen_ai.output.messages": [_message("assistant", turn.text) | {"finish_reason": "stop"}]}
        case ev.ModelCalled():
            return _request(event, state)
        case ev.ModelReplied():
            calls = [_call(call) | {"id": call.id} for call in event.calls]
            reply = _message("assistant", event.text, event.reasoning, calls)
            return {"gen_ai.output.messages": [reply | {"finish_reason": event.finish_reason or "stop"}]}
        case ev.ModelFailed():
            return {"error.message": event.error}
        case ev.ToolStarted():
            return {"gen_ai.tool.call.arguments": event.arguments}
        case ev.ToolFinished():
            return {"gen_ai.tool.call.result": event.result}
        case ev.Handoff():
            return {"message": event.message}
    return {}


def _request(event: ev.ModelCalled, state: State) -> ev.Json:
    sent = readable(event.format, state.archive.unpack(event.request))
    return {
        "gen_ai.system_instructions": [_text(each.text) for each in sent.messages if each.role == "system"],
        "gen_ai.input.messages": [_sent(each) for each in sent.messages if each.role != "system"],
        "gen_ai.tool.definitions": [{"type": "function", **vars(tool)} for tool in sent.tools],
    }


def _sent(message: SentMessage) -> ev.Json:
    if message.role == "tool":
        return {"role": "tool", "parts": [{"type": "tool_call_response", "response": message.text}]}
    return _message(message.role, message.text, message.reasoning, map(_call, message.calls))


def _message(role: str, text: str, reasoning: str = "", calls: Iterable[ev.Json] = ()) -> dict[str, Any]:
    said = [part for part in ({"type": "reasoning", "content": reasoning}, _text(text)) if part["content"]]
    return {"role": role, "parts": [*said, *calls]}


def _text(text: str) -> ev.Json:
    return {"type": "text", "content": text}


def _call(call: ev.Call | SentCall) -> ev.Json:
    return {"type": "tool_call", "name": call.name, "arguments": call.arguments}
