"""OpenAI and Azure. Their current models reason between tool calls only through the Responses API."""

from swarmstudio.engine.ports import Stream
from swarmstudio.providers.formats.chat_completions.server import ChatCompletionsServer
from swarmstudio.providers.formats.responses import request
from swarmstudio.providers.formats.responses.stream import ResponseEvents
from swarmstudio.providers.server import Chat, Facts, Heard, ReplyEnd, WireBody


class ResponsesServer(ChatCompletionsServer):
    """Uses chat completions for a model that has only those, and for settings that only those have."""

    def body(self, chat: Chat, facts: Facts) -> WireBody:
        given = chat.settings
        needs_chat = given.stop or given.seed is not None or given.frequency_penalty or given.presence_penalty
        return super().body(chat, facts) if needs_chat or request.API in chat.refused else request.write(chat)

    async def send(self, body: WireBody, stream: Stream, heard: Heard) -> ReplyEnd:
        if body.format != request.FORMAT:
            return await super().send(body, stream, heard)
        return await self._api.stream("/responses", body.json, ResponseEvents(stream), heard)
