"""OpenAI's Responses and Anthropic's Messages, as the scripted model server reads, checks and writes them."""

import json
import re
import uuid

RESPONSES, MESSAGES = "/v1/responses", "/v1/messages"
_KNOWN = {
    RESPONSES: "input store include reasoning text max_output_tokens",
    MESSAGES: "messages system max_tokens top_k stop_sequences thinking output_config cache_control",
}
_SHARED = "model stream tools tool_choice temperature top_p metadata"


def signature(thinking):
    return f"signed:{thinking[::-1]}"


def as_chat(seen):
    if seen.path == RESPONSES:
        return _items_as_chat(seen.body["input"])
    if seen.path == MESSAGES:
        system = [{"role": "system", "content": block["text"]} for block in seen.body.get("system", ())]
        return system + [each for message in seen.body["messages"] for each in _blocks_as_chat(message)]
    return seen.body["messages"]


def _call(call_id, name, arguments):
    return {"id": call_id, "function": {"name": name, "arguments": arguments}}


def _items_as_chat(items):
    messages = []
    for item in items:
        kind = item.get("role") or item["type"]
        if kind == "function_call_output":
            messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
        elif kind in ("system", "user"):
            messages.append(item)
        else:
            if messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": "", "tool_calls": []})
            if kind == "function_call":
                messages[-1]["tool_calls"].append(_call(item["call_id"], item["name"], item["arguments"]))
            elif kind == "assistant":
                messages[-1]["content"] += item["content"]
    return messages


def _blocks_as_chat(message):
    def of(kind):
        return [block for block in message["content"] if block["type"] == kind]

    for block in of("tool_result"):
        yield {"role": "tool", "tool_call_id": block["tool_use_id"], "content": block["content"][0]["text"]}
    calls = [_call(block["id"], block["name"], json.dumps(block["input"])) for block in of("tool_use")]
    if calls or of("text"):
        text = "".join(block["text"] for block in of("text"))
        yield {"role": message["role"], "content": text} | ({"tool_calls": calls} if calls else {})


def problems(seen):
    if seen.path not in _KNOWN:
        return
    if unknown := seen.body.keys() - f"{_KNOWN[seen.path]} {_SHARED}".split():
        yield f"unknown fields {unknown}"
    if seen.schema is not None and (seen.schema.get("type") != "object" or "anyOf" in seen.schema):
        yield "the root of a schema must be one object"
    yield from (_responses_problems if seen.path == RESPONSES else _messages_problems)(seen)


def _objects(schema):
    if isinstance(schema, dict) and schema.get("type") == "object":
        yield schema
    for inner in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from _objects(inner)


def _responses_problems(seen):
    body = seen.body
    if body.get("store") is not False:
        yield "the provider would store this"
    if any(item.get("type") == "reasoning" and ("id" in item or "summary" not in item) for item in body["input"]):
        yield "a reasoning item names what was not stored, or has no summary"
    for held in (*body.get("tools", ()), *body.get("text", {}).values()):
        for each in _objects(held.get("parameters") or held["schema"]) if held.get("strict", True) else ():
            if each.get("additionalProperties") is not False or set(each["required"]) != set(each["properties"]):
                yield f"not a strict schema: {each}"


def _messages_problems(seen):
    body, thinking = seen.body, seen.body.get("thinking", {})
    if thinking.get("budget_tokens", 0) >= body["max_tokens"]:
        yield "the budget must be less than max_tokens"
    if thinking.get("type") in ("enabled", "adaptive") and body.keys() & {"tool_choice", "temperature", "top_k"}:
        yield "thinking goes with neither forced tools nor sampling"
    if any(each.get("additionalProperties") is not False for each in _objects(seen.schema)):
        yield "additionalProperties must be false"
    if any(tool["input_schema"].keys() & {"anyOf", "oneOf", "allOf"} for tool in body.get("tools", ())):
        yield "a tool's parameters have alternatives at the top level"
    for block in (block for message in body["messages"] for block in message["content"]):
        if block["type"] == "text" and not block["text"].strip():
            yield "a blank text block"
        if block["type"] == "thinking" and block["signature"] != signature(block["thinking"]):
            yield "a thinking block was changed"
        if block["type"] == "tool_use" and not re.fullmatch(r"[A-Za-z0-9_-]+", block["id"]):
            yield "a call's id has other characters"


def _new_id():
    return f"call_{uuid.uuid4().hex[:8]}"


def _response(say, thoughts, words, calls):
    def done(**item):
        return {"type": "response.output_item.done", "item": item}

    yield {"type": "response.created", "response": {"error": None}}
    yield from ({"type": "response.reasoning_summary_text.delta", "delta": word} for word in thoughts)
    if thoughts:
        summary = [{"type": "summary_text", "text": say.reasoning}]
        yield done(type="reasoning", id="rs_1", summary=summary, encrypted_content=signature(say.reasoning))
    yield from ({"type": "response.output_text.delta", "delta": word} for word in words)
    yield from filter(None, [say.pause])
    if words:
        yield done(type="message", content=[{"type": "output_text", "text": "".join(words)}])
    yield from (done(type="function_call", call_id=_new_id(), name=name, arguments=text) for name, text in calls)
    status = "incomplete" if say.finish == "length" else "completed"
    usage = say.usage and {"input_tokens": say.usage[0], "output_tokens": say.usage[1]}
    yield {"type": f"response.{status}", "response": {"status": status, "usage": usage}}


def block(index, start, *deltas):
    """The events of one block of a message."""
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop", "index": index}


def _message(say, thoughts, words, calls):
    yield {"type": "message_start", "message": {"usage": say.usage and {"input_tokens": say.usage[0]}}}
    if thoughts:
        pieces = [*({"thinking": word} for word in thoughts), {"signature": signature(say.reasoning)}]
        yield from block(0, {"type": "thinking", "thinking": "", "signature": ""}, *pieces)
    if words:
        yield from block(1, {"type": "text", "text": ""}, *({"text": word} for word in words))
    yield from filter(None, [say.pause])
    for index, (name, text) in enumerate(calls, 2):
        yield from block(
            index, {"type": "tool_use", "id": _new_id(), "name": name, "input": {}}, {"partial_json": text}
        )
    reason = "max_tokens" if say.finish == "length" else say.finish or ("tool_use" if calls else "end_turn")
    usage = say.usage and {"output_tokens": say.usage[1]}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


WRITERS = {RESPONSES: _response, MESSAGES: _message}
