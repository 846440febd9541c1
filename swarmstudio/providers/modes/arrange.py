"""The three ways for a turn to act: native tool calls, one reply held to a schema, or calls described in the prompt."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from swarmstudio.engine.events import Mode
from swarmstudio.engine.ports import AssistantMessage, Message, Offer, Prompt, ToolMessage, UserMessage
from swarmstudio.engine.spec import Schema
from swarmstudio.providers import adaptations
from swarmstudio.providers.modes import envelope, written_calls
from swarmstudio.providers.profiles import Profile
from swarmstudio.providers.schemas.inlined import inlined
from swarmstudio.providers.schemas.plain import simplified
from swarmstudio.providers.schemas.strict import strict
from swarmstudio.providers.server import Chat, images_in, parameters_of

_UNIONS = {"anyOf", "oneOf", "allOf", "not", "enum"}


@dataclass(frozen=True)
class Arranged:
    mode: Mode
    chat: Chat
    schema: Schema | None = None  # the reply's, before it was put in the server's dialect


def arrange(prompt: Prompt, connection: str, model: str, profile: Profile, refused: frozenset[str]) -> Arranged:
    """The best mode that the server is not known to lack, and the prompt as that mode puts it."""
    settings = prompt.settings
    if dropped := adaptations.refused_settings(settings, refused):
        settings = settings.model_copy(update=dict.fromkeys(dropped))
    messages = [_for_model(message, f"{connection}/{model}", profile, refused) for message in prompt.messages]
    if images_in(prompt.messages):
        messages = _after_results(messages, as_text=adaptations.TOOLS in refused)
    arranged = _in_best_mode(prompt, Chat(model, prompt.system, messages, settings, refused=refused), profile)
    return replace(arranged, chat=_without_system(arranged.chat)) if adaptations.SYSTEM in refused else arranged


def _for_model(message: Message, name: str, profile: Profile, refused: frozenset[str]) -> Message:
    """After a fallback or a fork, a history holds signatures and ids that this model would refuse."""
    if isinstance(message, ToolMessage) and profile.call_ids:
        return replace(message, call_id=_call_id(message.call_id, profile))
    if not isinstance(message, AssistantMessage):
        return _seen(message, refused) if isinstance(message, UserMessage) and message.images else message
    if message.signed and (
        message.signed.by != name or (refused and adaptations.about_signed(message.signed) in refused)
    ):
        message = replace(message, signed=None, calls=tuple(replace(call, extra=None) for call in message.calls))
    if profile.call_ids:
        return replace(message, calls=tuple(replace(call, id=_call_id(call.id, profile)) for call in message.calls))
    return message


def _seen(message: UserMessage, refused: frozenset[str]) -> UserMessage:
    """A model that is not told would make up what an image shows."""
    unseen = [image for image in message.images if adaptations.is_refused(image, refused)]
    if not unseen:
        return message
    note = f"(You cannot see these images, so say so if they matter: {', '.join(image.name for image in unseen)}.)"
    return UserMessage(f"{message.text}\n\n{note}", tuple(image for image in message.images if image not in unseen))


def _after_results(messages: Sequence[Message], as_text: bool) -> list[Message]:
    """Some servers refuse a user's message straight after a tool's, as one with the tools' images is."""
    placed: list[Message] = []
    for message in messages:
        if not (isinstance(message, UserMessage) and placed and isinstance(result := placed[-1], ToolMessage)):
            placed.append(message)
        elif not message.images:
            placed[-1] = replace(result, text=f"{result.text}\n\n{message.text}")
        else:
            placed += [message] if as_text else [AssistantMessage("I will look at the images."), message]
    return placed


def _call_id(given: str, profile: Profile) -> str:
    return given if re.fullmatch(profile.call_ids, given) else hashlib.sha256(given.encode()).hexdigest()[:9]


def _in_best_mode(prompt: Prompt, chat: Chat, profile: Profile) -> Arranged:
    refused = chat.refused
    # Ollama drops a call that it cannot read, and has no tool_choice. llama.cpp allows any text before a forced call.
    needs_schema = prompt.missed_call and not profile.hosted and adaptations.SCHEMAS not in refused
    if adaptations.TOOLS not in refused and prompt.offers and not needs_schema:
        # Beside tools, a schema for the reply keeps many servers from calling any.
        return Arranged("tools", _with_tools(chat, prompt, profile))
    if not prompt.offers:
        mode: Mode = "tools"
        if adaptations.TOOLS in refused:
            mode = "prompt" if adaptations.SCHEMAS in refused else "schema"
            chat = replace(chat, messages=_as_text(chat.messages, _with_tags))
        return Arranged(mode, _held_to(prompt.output_schema, chat, profile) or chat, prompt.output_schema)
    schema = envelope.flat_schema(prompt) if adaptations.ROOT_UNIONS in refused else envelope.schema(prompt)
    if held := _held_to(schema, chat, profile):
        messages = _as_text(chat.messages, lambda message: envelope.write(message, prompt.offers), _cue(prompt))
        return Arranged("schema", replace(held, system=_schema_system(prompt), messages=messages), schema)
    return Arranged(
        "prompt", replace(chat, system=_prompt_system(prompt), messages=_as_text(chat.messages, _with_tags))
    )


def _with_tools(chat: Chat, prompt: Prompt, profile: Profile) -> Chat:
    tools, refused, settings = prompt.offers, chat.refused, chat.settings
    enforced: dict[str, Schema] = {}
    if not profile.rich_parameters:
        tools = [inlined(tool) for tool in tools]
    if adaptations.ROOT_UNIONS in refused:
        tools = [simplified(tool) if _UNIONS & tool.parameters.keys() else tool for tool in tools]
    if refused and adaptations.about_tools(prompt.offers) in refused:
        tools = [simplified(tool) for tool in tools]
    elif profile.strict and profile.strict.tools and adaptations.about_tools(prompt.offers, "strict") not in refused:
        enforced = {tool.name: closed for tool in tools if (closed := strict(parameters_of(tool), profile.strict))}
        tools = [replace(tool, parameters=enforced.get(tool.name, tool.parameters)) for tool in tools]
    if adaptations.REASONING_WITH_TOOLS in refused:
        settings = settings.model_copy(update={"reasoning_effort": "none"})
    must_call = prompt.must_call and adaptations.TOOL_CHOICE not in refused
    return replace(chat, tools=tools, strict_tools=frozenset(enforced), must_call=must_call, settings=settings)


def _held_to(schema: Schema | None, chat: Chat, profile: Profile) -> Chat | None:
    """None if the server would refuse the schema."""
    refused = chat.refused
    if schema is None or adaptations.SCHEMAS in refused or (refused and adaptations.about_schema(schema) in refused):
        return None
    if profile.strict and (closed := strict(schema, profile.strict)):
        return replace(chat, schema=closed, strict_schema=True)
    is_one_object = schema.get("type") == "object" and not _UNIONS & schema.keys()
    if (profile.strict and profile.strict.only_strict) or (adaptations.ROOT_UNIONS in refused and not is_one_object):
        return None
    return replace(chat, schema=schema)


def _schema_system(prompt: Prompt) -> str:
    """Small models choose better from a bare list, so arguments come after it, and only those that need telling."""
    lines = [prompt.system, "", 'Reply with one JSON object. Its "action" is one of:', *map(_line, prompt.offers)]
    if not prompt.must_call:
        where = "" if prompt.output_schema is None else ', as "value"'
        lines.append(f"- {envelope.answer_action(prompt.offers)}: Give your own answer{where}.")
    lines += [_arguments(o) for o in prompt.offers if o.kind == "tool" or len(o.parameters["properties"]) > 1]
    if envelope.side_by_side(prompt.offers):
        lines.append('To ask several teammates at once, list the other actions in "also".')
    return "\n".join(lines)


def _cue(prompt: Prompt) -> str:
    """Follows results. Without it, a small model copies its last action until the turn runs out of calls."""
    answer = envelope.answer_action(prompt.offers)
    return "" if prompt.must_call else f'Your next "action" is "{answer}", unless something else is still needed.'


def _prompt_system(prompt: Prompt) -> str:
    otherwise = "You must take one." if prompt.must_call else "To answer without an action, write only your answer."
    return "\n".join(
        [
            prompt.system,
            "",
            "You can take these actions:",
            *(f"{_line(offer)}\n  {_arguments(offer)}" for offer in prompt.offers),
            "To take one, end your reply with a line like this, and wait for the result:",
            f'{written_calls.OPENER}{{"name": "ACTION", "arguments": {{"ARGUMENT": "VALUE"}}}}</tool_call>',
            f"Write one such line for each action. {otherwise}",
        ]
    )


def _line(offer: Offer) -> str:
    return f"- {offer.name}: {offer.description}"


def _arguments(offer: Offer) -> str:
    parameters = {key: value for key, value in offer.parameters.items() if key != "type" and value}
    return f"Arguments of {offer.name}: {json.dumps(parameters, ensure_ascii=False)}"


def _with_tags(message: AssistantMessage) -> str:
    return "\n".join(filter(None, [message.text, *map(written_calls.write, message.calls)]))


def _as_text(messages: Sequence[Message], write: Callable[[AssistantMessage], str], cue: str = "") -> list[Message]:
    """The history for a chat template that knows only a user and an assistant, who take turns."""
    plain: list[Message] = []
    results: list[str] = []
    for message, following in pairwise([*messages, None]):
        if isinstance(message, ToolMessage):
            results.append(f"Result of {message.name}:\n{message.text}")
            if not isinstance(following, ToolMessage | UserMessage):
                plain.append(UserMessage("\n\n".join(filter(None, [*results, cue]))))
                results = []
        elif results and isinstance(message, UserMessage):
            plain.append(replace(message, text="\n\n".join(filter(None, [*results, message.text, cue]))))
            results = []
        elif message:
            plain.append(AssistantMessage(write(message)) if isinstance(message, AssistantMessage) else message)
    return plain


def _without_system(chat: Chat) -> Chat:
    first, *rest = chat.messages
    return replace(chat, system="", messages=[replace(first, text=f"{chat.system}\n\n{first.text}"), *rest])
