"""Recorded replies, played by the scripted server. The truth is what each provider's own client reads from them."""

import json
import re
from dataclasses import replace

import pytest

from swarmstudio.engine.ports import AssistantMessage, ModelError, Offer, Prompt, ToolMessage, UserMessage
from swarmstudio.providers import build, chat
from swarmstudio.providers.formats.readable import readable, without
from tests.providers.recordings import FILES, PROVIDERS, conversations, events
from tests.support.model_server import Raw

pytestmark = pytest.mark.slow
TOOL = Offer("get_something_by_name", "", {"type": "object", "properties": {}}, "tool", "tool")
PROMPT = Prompt("Help.", [UserMessage("Hello.")], [TOOL])


def for_each_file(test):
    """An empty list of cases would count as a skip."""
    return pytest.mark.parametrize("name", FILES)(test) if FILES else None


async def played(model_server, name, exchange):
    chat._known.clear()  # what one recorded server refuses says nothing of the next
    model = build(model_server.setup(PROVIDERS[name]))
    model_server.script(Raw(exchange["body"].encode(), status=exchange["status"]))
    try:
        return model, await model.send(await model.prepare(PROMPT), lambda *piece: None)
    except ModelError as error:
        return model, error


def by_openai(exchange):
    from openai.lib.streaming.chat import ChatCompletionStreamState
    from openai.types.chat import ChatCompletionChunk

    state, usage = ChatCompletionStreamState(), {}
    for event in events(exchange):
        usage = event.get("usage") or event.get("x_groq", {}).get("usage") or usage
        choices = [choice | {"index": 0, "logprobs": None} for choice in event.get("choices") or ()]
        for choice in choices:
            # The client knows neither Mistral's content in parts nor anyone's fields for reasoning.
            delta = choice.get("delta") or {}
            content = delta.get("content")
            content = "".join(part.get("text", "") for part in content) if isinstance(content, list) else content
            choice["delta"] = {"content": content, "tool_calls": delta.get("tool_calls")}
            choice["finish_reason"] = None
        chunk = {"id": "", "object": "chat.completion.chunk", "choices": choices}
        state.handle_chunk(ChatCompletionChunk.model_construct(**chunk)) if choices else None
    if not events(exchange):
        return "", [], None
    message = state.current_completion_snapshot.choices[0].message
    calls = [(call.function.name, json.loads(call.function.arguments or "{}")) for call in message.tool_calls or ()]
    return message.content or "", calls, usage.get("prompt_tokens") or None


def by_responses(exchange):
    from openai.types.responses import Response

    response = Response.model_construct(**events(exchange)[-1]["response"])
    calls = [(item.name, json.loads(item.arguments)) for item in response.output if item.type == "function_call"]
    return response.output_text, calls, response.usage.input_tokens


def by_anthropic(exchange):
    from anthropic.lib.streaming._messages import accumulate_event

    message, buffers = None, {}
    for event in events(exchange):
        if event["type"] != "ping":
            message = accumulate_event(event=event, current_snapshot=message, json_bufs=buffers)
    usage = message.usage
    return (
        "".join(block.text for block in message.content if block.type == "text"),
        [(block.name, block.input) for block in message.content if block.type == "tool_use"],
        usage.input_tokens + (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0),
    )


def by_ollama(exchange):
    from ollama import ChatResponse

    pieces = [ChatResponse(**event) for event in events(exchange)]
    calls = [call.function for piece in pieces for call in piece.message.tool_calls or ()]
    text = "".join(piece.message.content or "" for piece in pieces)
    return text, [(call.name, dict(call.arguments)) for call in calls], pieces[-1].prompt_eval_count


OFFICIAL = {"chat": by_openai, "responses": by_responses, "anthropic": by_anthropic, "ollama": by_ollama}


def is_error(exchange):
    return exchange["status"] != 200 or any(event.get("error") for event in events(exchange))


def without_thinking(text):
    return re.sub(r"(?s)^\s*(<think>.*?(</think>|$)|\[THINK].*?(\[/THINK]|$)|.*?</think>)", "", text).strip()


@for_each_file
async def test_every_reply_is_read_as_the_providers_client_reads_it(model_server, name):
    wrong, read = [], 0
    for place, exchanges in enumerate(conversations(name)):
        for exchange in (each for each in exchanges if not is_error(each)):
            _, reply = await played(model_server, name, exchange)
            text, calls, tokens = OFFICIAL[name](exchange)
            got = str(reply)
            if not isinstance(reply, ModelError):
                made = [(call.name, json.loads(call.arguments or "{}")) for call in reply.calls]
                got = (reply.text.strip(), made, reply.usage.input_tokens)
            read += 1
            if got != (without_thinking(text), calls, tokens):
                wrong.append((place, exchange["host"], got, (text, calls, tokens)))

    assert read
    assert wrong == []


@for_each_file
async def test_every_error_gets_the_advice_that_fits_it(model_server, name):
    for exchange in (each for exchanges in conversations(name) for each in exchanges if is_error(each)):
        model, outcome = await played(model_server, name, exchange)
        said, status = exchange["body"].lower(), exchange["status"]
        if "tool call validation failed" in said:
            assert [call.name for call in outcome.calls] == [TOOL.name]
        elif status == 401:
            assert "the right key" in str(outcome)
        elif status == 402:
            assert "Add credit" in str(outcome)
        elif re.search("bad.model|invalid model|model not exist|model_not_found", said):
            assert "Choose a model" in str(outcome)
        elif re.search("context (length|window|size)|too long", said):
            assert outcome.kind == "overflow"
        elif status == 429:
            assert outcome.kind == "retry"
        else:
            assert isinstance(outcome, ModelError)
        lacks_tools = "`tool calling` is not supported" in said
        assert (await model.prepare(PROMPT)).mode == ("schema" if lacks_tools else "tools"), said


def replies_in(name, body):
    """What a request gives back of the model's earlier replies and of their results, less the optional fields."""
    if name == "responses":
        items = [item for item in body["input"] if "type" in item and item["type"] != "message"]
        return [{key: value for key, value in item.items() if value is not None and key != "id"} for item in items]
    if name == "anthropic":
        blocks = [block for message in body["messages"][1:] for block in message["content"]]
        return [{key: value for key, value in block.items() if key != "cache_control"} for block in blocks]
    replies = [message for message in body["messages"] if message.get("tool_calls")]
    return [(message["tool_calls"], message.get("reasoning_details")) for message in replies]


def results_in(name, body):
    wire_format = "chat_completions" if name == "chat" else name
    body = without(body, "system", "tools")
    return [message.text for message in readable(wire_format, body).messages if message.role == "tool"]


def comparable(value):
    """Arguments are compared as JSON, since a client may write them again with other spaces."""
    if isinstance(value, dict) and value.get("type") == "reasoning.text" and "signature" not in value:
        return value | {"text": value["text"][-60:]}  # one recorded client lost the first fragment
    if isinstance(value, dict):
        return {k: json.loads(v or "{}") if k == "arguments" else comparable(v) for k, v in value.items()}
    return [comparable(item) for item in value] if isinstance(value, list | tuple) else value


@for_each_file
async def test_a_follow_up_has_the_shape_of_the_one_that_the_provider_accepted(model_server, name):
    pairs = [each[:2] for each in conversations(name) if len(each) > 1 and not any(map(is_error, each[:2]))]
    compared = 0
    for first, second in pairs:
        model, reply = await played(model_server, name, first)
        if not reply.calls:
            continue
        results = zip(reply.calls, results_in(name, second["request"]), strict=True)
        said = AssistantMessage(reply.text, reply.calls, reply.reasoning, reply.signed)
        messages = [*PROMPT.messages, said, *(ToolMessage(call.id, call.name, text) for call, text in results)]
        ours = comparable(replies_in(name, (await model.prepare(replace(PROMPT, messages=messages))).body))
        accepted = comparable(replies_in(name, second["request"]))
        if "reasoning" not in json.dumps(accepted):  # that client sent none back
            ours = (
                [[each[0], None] for each in ours] if name == "chat" else [e for e in ours if e["type"] != "reasoning"]
            )
        assert ours == accepted, first["host"]
        compared += 1

    assert compared or not pairs
