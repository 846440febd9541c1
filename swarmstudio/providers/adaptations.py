"""What a server's refusal teaches about the next request.

An adaptation is a string in the model's `refused` set: the name of a field or of one of the features below. For a
setting, a schema or signed reasoning the value is part of it, so that one team's bad value takes nothing from another.
"""

import hashlib
import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from swarmstudio.engine.events import Signed
from swarmstudio.engine.ports import AssistantMessage, Image, Offer
from swarmstudio.engine.spec import Schema, Settings
from swarmstudio.providers.schemas.plain import plain
from swarmstudio.providers.server import Chat, ServerFault, WireBody, images_in, parameters_of

TOOLS = "tools"
TOOL_CHOICE = "tool_choice"
SCHEMAS = "schemas"
SYSTEM = "system"
IMAGES = "images"
MAX_TOKENS = "max_tokens"
ROOT_UNIONS = "schemas whose root is not one object"
REASONING_WITH_TOOLS = "reasoning with tools"
REPLIES_WITHOUT_REASONING = "replies without reasoning"
UNSIGNED_CALLS = "unsigned calls"

UNSUPPORTED = (
    r"unsupported|not (be |currently |yet )?(support|enabled|available|allowed|permitted|implemented)|n't support"
    r"|unknown|unrecogni[sz]ed|unexpected (key|field|param)|unavailable|no endpoints|requires --|extra_forbidden|不支持"
)
# The server checked what the model wrote, and found fault with that. The request itself was accepted.
SLIPPED = re.compile(r"tool_use_failed|json_validate_failed|failed to call a function|tool call validation failed")

_SETTINGS = [name for name in Settings.model_fields if name not in ("max_tokens", "num_ctx")]
_SETTING_WORDS = {
    "reasoning_effort": r"reasoning[_. ]?effort|effort|think(?:ing)?(?! mode)",
    "stop": "stop(_sequences)?",
}
_UNSUPPORTED = re.compile(UNSUPPORTED)
_TOOLS = re.compile(r"\btools\b|\btool[ _-](use|call(ing|s)?)\b|\bfunction[ _-]call")
_ONE_TOOL = re.compile(r"tools(\[|\.)\d|invalid schema|parsing|(messages|input)(\[|\.)\d")
_PARAMETERS = re.compile(
    r"invalid schema for function|function_declarations|tools\S{0,20}\.(parameters|input_schema)|schema conversion"
)
_SCHEMAS = re.compile(r"response_format|json.?schema|\bformat\b|structured output|grammar|json mode|guided")
_ONE_SCHEMA = re.compile(
    r"invalid (json )?schema|conversion failed|(parse|compile|load).{0,200}grammar|(json_schema|format)\.schema"
    r"|schema is too complex"
)
_ROOT = re.compile(r"""schema of 'type: "object"'|at the top level""")
_SIGNATURE = re.compile(
    r"invalid .?signature|thinking.{0,60}cannot be modified|encrypted.content.{0,200}(verif|decrypt)"
    r"|invalid_encrypted_content|(corrupted|invalid) thought.signature|thought.signature is not valid"
)
_NO_IMAGES = re.compile(
    r"image(s|_url| inputs?) (is |are )?(not (yet )?|only )support"
    r"|(not|n't) support (image(s| input)|vision|multi-?m)"
    r"|endpoints found that support image|unknown variant .?image_url|not a multi-?modal|required for image input"
    r"|content.? must be a string"
)
_AN_IMAGE = re.compile(r"image|vision|multi-?modal")
_SYSTEM = re.compile(r"system (role|message|prompt)|role.{0,30}'system'|developer instruction|roles must alternate")


@dataclass(frozen=True)
class Adaptation:
    refused: str
    remedy: str
    also: Sequence[str] = ()


def about_setting(name: str, value: object) -> str:
    return f"{name}={value}"


def about_schema(schema: Schema) -> str:
    return f"schema {_digest(schema)}"


def about_tools(tools: Sequence[Offer], form: str = "whole") -> str:
    return f"{form} tools {_digest([(tool.name, tool.parameters) for tool in tools])}"


def about_signed(signed: Signed) -> str:
    return f"signed {_digest(signed.parts)}"


def about_image(image: Image) -> str:
    return f"image {image.id}"


def is_refused(image: Image, refused: Collection[str]) -> bool:
    return IMAGES in refused or about_image(image) in refused


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def refused_settings(settings: Settings, refused: Collection[str]) -> list[str]:
    given = ((name, getattr(settings, name)) for name in _SETTINGS if refused)
    return [
        name
        for name, value in given
        if value is not None and (name in refused or about_setting(name, value) in refused)
    ]


def adaptation_for(
    fault: ServerFault, chat: Chat, body: WireBody, tools: Sequence[Offer], schema: Schema | None
) -> Adaptation | None:
    """The first thing that the refusal names and the request has. Each adaptation takes it out, so learning ends.

    `tools` and `schema` are as they were before they were put in the server's dialect.
    """
    # A validation error may go on to quote the whole request, which names everything in it.
    said = re.split(r"""['"]input['"]:""", fault.words.lower())[0]
    # llama.cpp and Ollama refuse some things with a 500, but most 500s are passing faults.
    is_plain = _UNSUPPORTED.search(said) or _SYSTEM.search(said) or _ONE_SCHEMA.search(said)
    images = [about_image(image) for image in images_in(chat.messages)]
    if images and fault.status in (400, 404, 415, 422, 500, 501) and _NO_IMAGES.search(said):
        return Adaptation(IMAGES, "This model takes no images, so it is told that they are left out.")
    without_these = Adaptation(images[0], "The call is made without its images.", images[1:]) if images else None
    if fault.status == 413:
        return without_these
    if fault.status not in (400, 404, 422, 501) and not (fault.status == 500 and is_plain):
        return None
    if SLIPPED.search(f"{fault.code} {said}"):
        return None
    found = (
        *_dialect(said, chat, tools),
        *_history(said, chat),
        *_reasoning(said, chat),
        *_fields(said, chat, body),
        *_features(said, chat, schema),
        *([without_these] if without_these and _AN_IMAGE.search(said) else []),
    )
    return next((adaptation for adaptation in found if adaptation.refused not in chat.refused), None)


def _dialect(said: str, chat: Chat, tools: Sequence[Offer]) -> Iterator[Adaptation]:
    if _ROOT.search(said) and (chat.tools or chat.schema is not None):
        yield Adaptation(ROOT_UNIONS, "Schemas are sent as one object.")
    if chat.strict_tools and (_PARAMETERS.search(said) or "strict" in said):
        yield Adaptation(about_tools(tools, "strict"), "The tools are sent without strict.")
    if _PARAMETERS.search(said) and any(plain(sent) != sent for sent in map(parameters_of, chat.tools)):
        yield Adaptation(about_tools(tools), "The tools' parameters are sent in a plainer form.")


def _history(said: str, chat: Chat) -> Iterator[Adaptation]:
    # A reply may lack these: the model did not think, wrote its call as text, or was another model.
    if "reasoning_content" in said and re.search("passed back|missing|must include", said):
        yield Adaptation(REPLIES_WITHOUT_REASONING, "Every earlier reply is sent with reasoning_content.")
    if "missing a thought_signature" in said:
        yield Adaptation(UNSIGNED_CALLS, "Calls that have no signature are sent with Google's placeholder.")
    # A signature may cover all that came before it, so it fails once the history was trimmed or a fork changed it.
    if _SIGNATURE.search(said):
        signed = [about_signed(m.signed) for m in chat.messages if isinstance(m, AssistantMessage) and m.signed]
        if signed:
            yield Adaptation(signed[0], "The earlier replies are sent without their reasoning.", signed[1:])


def _reasoning(said: str, chat: Chat) -> Iterator[Adaptation]:
    if not chat.tools or "reasoning_effort" not in said:
        return
    if REASONING_WITH_TOOLS in chat.refused:
        yield Adaptation(TOOLS, "It can neither call tools with reasoning on nor turn it off, so a schema is used.")
    elif chat.settings.reasoning_effort != "none" and _TOOLS.search(said):
        yield Adaptation(REASONING_WITH_TOOLS, "Reasoning is turned off when tools are offered.")


def _fields(said: str, chat: Chat, body: WireBody) -> Iterator[Adaptation]:
    if chat.settings.max_tokens and "max_completion_tokens" in said and _UNSUPPORTED.search(said):
        yield Adaptation(MAX_TOKENS, "The limit is sent as max_completion_tokens.")
    if chat.must_call and re.search("tool[_ ]choice", said):
        yield Adaptation(TOOL_CHOICE, "The call is made without tool_choice.")
    for name, pattern in body.optional.items():
        if re.search(pattern, said):
            yield Adaptation(name, f"The call is made without {name}.")
    for name in _SETTINGS:
        value, words = getattr(chat.settings, name), _SETTING_WORDS.get(name, name.replace("_", "[_ ]?"))
        if value is not None and name not in body.left_out and re.search(rf"\b({words})\b", said):
            yield Adaptation(about_setting(name, value), f"The call is made without {name}.")


def _features(said: str, chat: Chat, schema: Schema | None) -> Iterator[Adaptation]:
    if chat.tools and _TOOLS.search(said) and _UNSUPPORTED.search(said) and not _ONE_TOOL.search(said):
        yield Adaptation(TOOLS, "Its replies are held to a JSON schema instead.")
    if schema is not None and chat.schema is not None and (_SCHEMAS.search(said) or _ONE_SCHEMA.search(said)):
        refused = about_schema(schema) if _ONE_SCHEMA.search(said) else SCHEMAS
        yield Adaptation(refused, "What it may reply is described in the prompt instead.")
    if chat.system and _SYSTEM.search(said):
        yield Adaptation(SYSTEM, "The agent's prompt is put at the head of the first message.")
