"""What a server's refusal teaches about the next request.

An adaptation is a string in the model's `refused` set: the name of a field or of one of the features below. For a
setting or a schema the value is part of it, so that one team's bad value takes nothing from another team.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from swarmstudio.engine.events import Json
from swarmstudio.engine.spec import Schema, Settings
from swarmstudio.providers.plain_schema import plain
from swarmstudio.providers.server import ServerFault

TOOLS = "tools"
SCHEMAS = "schemas"
SYSTEM = "system"
REASONING_WITH_TOOLS = "reasoning with tools"
REPLIES_WITHOUT_REASONING = "replies without reasoning"
UNSIGNED_CALLS = "unsigned calls"

_SETTINGS = [name for name in Settings.model_fields if name not in ("max_tokens", "num_ctx")]
_HISTORY_FIELDS = ("reasoning_content", "reasoning_details", "extra_content")
_UNSUPPORTED = re.compile(
    r"unsupported|not (be |currently |yet )?(support|enabled|available|allowed|permitted|implemented)|n't support"
    r"|unknown|unrecogni[sz]ed|unexpected (key|field|param)|unavailable|no endpoints|requires --|extra_forbidden|不支持"
)
_TOOLS = re.compile(r"\btools\b|\btool[ _-](use|call(ing|s)?|choice)\b|\bfunction[ _-]call")
_ONE_TOOL = re.compile(r"tools(\[|\.)\d|invalid schema|parsing|messages(\[|\.)\d")
_PARAMETERS = re.compile(
    r"invalid schema for function|function_declarations|tools\S{0,20}\.parameters|schema conversion"
)
_SCHEMAS = re.compile(r"response_format|json.?schema|\bformat\b|structured output|grammar|json mode|guided")
_ONE_SCHEMA = re.compile(r"invalid (json )?schema|conversion failed|(parse|compile|load).*grammar|json_schema\.schema")
_SYSTEM = re.compile(r"system (role|message|prompt)|role.{0,30}'system'|developer instruction|roles must alternate")


@dataclass(frozen=True)
class Adaptation:
    refused: str
    remedy: str


def about_setting(name: str, value: object) -> str:
    return f"{name}={value}"


def about_schema(schema: Schema) -> str:
    return "schema " + hashlib.sha256(json.dumps(schema).encode()).hexdigest()


def about_tools(tools: list[Json]) -> str:
    return about_schema({"tools": tools})


def refused_settings(settings: Settings, refused: set[str]) -> list[str]:
    return [name for name in _SETTINGS if refused and about_setting(name, getattr(settings, name)) in refused]


def adaptation_for(fault: ServerFault, body: Json, refused: set[str]) -> Adaptation | None:
    """The first thing that the refusal names and the request has. Each adaptation takes it out, so learning ends."""
    # A validation error may go on to quote the whole request, which names everything in it.
    said = re.split(r"""['"]input['"]:""", fault.words.lower())[0]
    # llama.cpp and Ollama refuse some things with a 500, but most 500s are passing faults.
    is_plain = _UNSUPPORTED.search(said) or _SYSTEM.search(said) or _ONE_SCHEMA.search(said)
    if fault.status not in (400, 404, 422, 501) and not (fault.status == 500 and is_plain):
        return None
    found = (
        *_parameters(said, body),
        *_history(said, refused),
        *_reasoning(said, body, refused),
        *_fields(said, body),
        *_features(said, body),
    )
    return found[0] if found else None


def _parameters(said: str, body: Json) -> Iterator[Adaptation]:
    sent = [tool["function"]["parameters"] for tool in body.get("tools", ())]
    if _PARAMETERS.search(said) and any(plain(parameters) != parameters for parameters in sent):
        yield Adaptation(about_tools(body["tools"]), "The tools' parameters are sent in a plainer form.")


def _history(said: str, refused: set[str]) -> Iterator[Adaptation]:
    """A reply may lack these: the model did not think, wrote its call as text, or was another model before a fork."""
    wants_reasoning = "reasoning_content" in said and re.search("passed back|missing|must include", said)
    if wants_reasoning and REPLIES_WITHOUT_REASONING not in refused:
        yield Adaptation(REPLIES_WITHOUT_REASONING, "Every earlier reply is sent with reasoning_content.")
    if "missing a thought_signature" in said and UNSIGNED_CALLS not in refused:
        yield Adaptation(UNSIGNED_CALLS, "Calls that have no signature are sent with Google's placeholder.")


def _reasoning(said: str, body: Json, refused: set[str]) -> Iterator[Adaptation]:
    if "tools" not in body or "reasoning_effort" not in said:
        return
    if body.get("reasoning_effort") == "none" and REASONING_WITH_TOOLS in refused:
        yield Adaptation(TOOLS, "It can neither call tools with reasoning on nor turn it off, so a schema is used.")
    elif body.get("reasoning_effort") != "none" and _TOOLS.search(said):
        yield Adaptation(REASONING_WITH_TOOLS, "Reasoning is turned off when tools are offered.")


def _fields(said: str, body: Json) -> Iterator[Adaptation]:
    if "max_tokens" in body and "max_completion_tokens" in said and _UNSUPPORTED.search(said):
        yield Adaptation("max_tokens", "The limit is sent as max_completion_tokens.")
    for field in ("stream_options", "tool_choice"):
        if field in body and re.search(field.replace("_", "[_ ]"), said):
            yield Adaptation(field, f"The call is made without {field}.")
    sent = body | body.get("options", {})
    for name in _SETTINGS:
        if name in sent and re.search(rf"\b{name.replace('_', '[_ ]?')}\b", said):
            yield Adaptation(about_setting(name, sent[name]), f"The call is made without {name}.")
    if "think" in body and "think" in said:
        effort = about_setting("reasoning_effort", body["think"] or "none")
        yield Adaptation(effort, "The call is made without reasoning_effort.")
    for field in _HISTORY_FIELDS:
        if field in said and _UNSUPPORTED.search(said) and f'"{field}":' in json.dumps(body["messages"]):
            yield Adaptation(field, f"The history is sent without {field}.")


def _features(said: str, body: Json) -> Iterator[Adaptation]:
    if "tools" in body and _TOOLS.search(said) and _UNSUPPORTED.search(said) and not _ONE_TOOL.search(said):
        yield Adaptation(TOOLS, "Its replies are held to a JSON schema instead.")
    schema = body["response_format"]["json_schema"]["schema"] if "response_format" in body else body.get("format")
    if schema is not None and _SCHEMAS.search(said):
        refused = about_schema(schema) if _ONE_SCHEMA.search(said) else SCHEMAS
        yield Adaptation(refused, "What it may reply is described in the prompt instead.")
    if body["messages"][0]["role"] == "system" and _SYSTEM.search(said):
        yield Adaptation(SYSTEM, "The agent's prompt is put at the head of the first message.")
