"""A chat completion request, as a task and its history."""

from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from runs.api.chat.parts import FILE_PARTS, file_in
from runs.api.conventions.shapes import Text
from runs.store.files import ONLY_FILES, GivenFile
from swarmstudio.engine import schemas
from swarmstudio.engine.events import Exchange, Json
from swarmstudio.engine.teamfile import spell_place
from swarmstudio.errors import Refused
from swarmstudio.files import MOST_A_MESSAGE


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Text | list[Json] | None = None
    tool_calls: list[Json] | None = None

    @property
    def text(self) -> str:
        parts = [{"type": "text", "text": self.content}] if isinstance(self.content, str) else self.content or []
        if self.file_parts:
            parts = [part for part in parts if part.get("type") not in FILE_PARTS]
            if not any(str(part.get("text", part)).strip() for part in parts):
                return ONLY_FILES
        for part in parts:
            if part.get("type") not in ("text", "refusal"):
                raise Refused(
                    f"A team reads text, and the user's images and files, but no part of type {part.get('type')}."
                )
        texts = [str(part.get(part["type"], "")) for part in parts]
        texts += [f"Called {schemas.compact(call.get('function'))}" for call in self.tool_calls or []]
        return ("A tool returned: " if self.role in ("tool", "function") else "") + "\n".join(texts)

    @property
    def file_parts(self) -> list[Json]:
        parts = self.content if self.role == "user" and isinstance(self.content, list) else []
        return [part for part in parts if part.get("type") in FILE_PARTS]

    @property
    def side(self) -> str:
        return {"developer": "system", "tool": "assistant", "function": "assistant"}.get(self.role, self.role)


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class NamedSchema(BaseModel):
    definition: Json = Field({}, alias="schema")


class ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"] = "text"
    json_schema: NamedSchema = NamedSchema()


@dataclass(frozen=True)
class Conversation:
    task: str  # what the user said last
    earlier: list[Exchange]
    instructions: str

    @property
    def history(self) -> list[Exchange]:
        told = Exchange(task=f"Instructions for this conversation:\n{self.instructions}", reply="Understood.")
        return [told, *self.earlier] if self.instructions else self.earlier


class ChatRequest(BaseModel):
    """Sampling settings and tools are ignored: each agent has its own."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    model: Text
    messages: list[Message] = Field(min_length=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    inputs: dict[Text, Text] | None = None
    user: Text | None = None
    safety_identifier: Text | None = None
    n: int | None = None
    tool_choice: Any = None
    response_format: ResponseFormat | None = None

    @property
    def guest(self) -> str:
        return self.safety_identifier or self.user or ""

    @property
    def json_schema(self) -> Json | None:
        """What the reply must meet, if it must be JSON."""
        wanted = self.response_format
        return None if wanted is None or wanted.type == "text" else wanted.json_schema.definition

    @property
    def conversation(self) -> Conversation:
        return _conversation(self.messages)

    def files(self, with_earlier: bool) -> list[GivenFile]:
        """Those of the task. Where no thread has the earlier messages' files, the latest of those go with it too."""
        parts = [part for message in self.messages for part in message.file_parts]
        task = takewhile(lambda message: message.side != "assistant", reversed(self.messages))
        count = max(sum(len(message.file_parts) for message in task), MOST_A_MESSAGE * with_earlier)
        return [file_in(part, number) for number, part in enumerate(parts, 1) if number > len(parts) - count]


def read(body: bytes) -> ChatRequest:
    try:
        request = ChatRequest.model_validate_json(body)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise Refused(f"{spell_place(error['loc']) or 'body'}: {error['msg']}.", code="invalid_request") from None
    # Ignoring one of these would give a reply that is not what was asked for.
    if request.n not in (None, 1):
        raise Refused("n: a team gives one reply to a request.", code="unsupported_parameter")
    if request.tool_choice not in (None, "auto", "none"):
        raise Refused("tool_choice: a team calls its own tools, never the caller's.", code="unsupported_parameter")
    return request


def _conversation(messages: list[Message]) -> Conversation:
    instructions = "\n\n".join(message.text for message in messages if message.side == "system").strip()
    spoken = (message for message in messages if message.side != "system")
    turns = [(side, "\n\n".join(m.text for m in same)) for side, same in groupby(spoken, lambda m: m.side)]
    if not turns or turns[-1][0] != "user":
        raise Refused("messages: the last one must be the user's; it is the team's task.", code="invalid_request")
    *earlier, task = ["(The conversation begins.)"] * (turns[0][0] != "user") + [text for _, text in turns]
    history = [Exchange(task=asked, reply=reply) for asked, reply in zip(earlier[::2], earlier[1::2], strict=True)]
    return Conversation(task, history, instructions)
