"""The three ways for a turn to act: native tool calls, one reply held to a schema, or calls described in the prompt."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from swarmstudio.engine.events import Mode
from swarmstudio.engine.ports import AssistantMessage, Message, Offer, Prompt, ToolMessage, UserMessage
from swarmstudio.engine.spec import Schema
from swarmstudio.providers import adaptations, envelope, plain_schema, written_calls
from swarmstudio.providers.server import Chat, Facts, describe


def arrange(prompt: Prompt, model: str, facts: Facts, refused: set[str]) -> tuple[Mode, Chat]:
    """The best mode that the server is not known to lack, and the prompt as that mode puts it."""
    settings = prompt.settings
    if dropped := adaptations.refused_settings(settings, refused):
        settings = settings.model_copy(update=dict.fromkeys(dropped))
    mode, chat = _in_best_mode(prompt, Chat(model, prompt.system, prompt.messages, settings), facts, refused)
    return mode, _without_system(chat) if adaptations.SYSTEM in refused else chat


def _in_best_mode(prompt: Prompt, chat: Chat, facts: Facts, refused: set[str]) -> tuple[Mode, Chat]:
    if facts.tools and adaptations.TOOLS not in refused:
        # Beside tools, a schema for the reply keeps many servers from calling any.
        schema = None if prompt.offers else _allowed(prompt.output_schema, refused)
        return "tools", replace(chat, tools=_tools(prompt, refused), must_call=prompt.must_call, schema=schema)
    if not prompt.offers:
        messages = _as_text(prompt.messages, _with_tags)
        mode: Mode = "prompt" if adaptations.SCHEMAS in refused else "schema"
        return mode, replace(chat, messages=messages, schema=_allowed(prompt.output_schema, refused))
    if schema := _allowed(envelope.schema(prompt), refused):
        messages = _as_text(prompt.messages, lambda message: envelope.write(message, prompt.offers), _cue(prompt))
        return "schema", replace(chat, system=_schema_system(prompt), messages=messages, schema=schema)
    return "prompt", replace(chat, system=_prompt_system(prompt), messages=_as_text(prompt.messages, _with_tags))


def _tools(prompt: Prompt, refused: set[str]) -> Sequence[Offer]:
    if refused and adaptations.about_tools([describe(offer) for offer in prompt.offers]) in refused:
        return [plain_schema.simplified(offer) for offer in prompt.offers]
    return prompt.offers


def _allowed(schema: Schema | None, refused: set[str]) -> Schema | None:
    if schema is None or adaptations.SCHEMAS in refused or (refused and adaptations.about_schema(schema) in refused):
        return None
    return schema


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
            if not isinstance(following, ToolMessage):
                plain.append(UserMessage("\n\n".join(filter(None, [*results, cue]))))
                results = []
        elif message:
            plain.append(AssistantMessage(write(message)) if isinstance(message, AssistantMessage) else message)
    return plain


def _without_system(chat: Chat) -> Chat:
    first, *rest = chat.messages
    return replace(chat, system="", messages=[UserMessage(f"{chat.system}\n\n{first.text}"), *rest])
