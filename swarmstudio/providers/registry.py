"""The providers that the Models page offers. To add one, give it a line here and, if its format is new, a `Server`."""

from dataclasses import dataclass
from pkgutil import resolve_name

from swarmstudio.engine.ports import Model
from swarmstudio.providers.chat import ChatModel
from swarmstudio.providers.server import Server
from swarmstudio.providers.setup import Endpoint, ModelSetup


@dataclass(frozen=True)
class Preset:
    name: str
    title: str
    about: str
    url: str
    server: str = ""  # named, not imported: each client library takes a good part of a second to load
    needs_key: bool = True
    max_calls: int | None = None
    key_variable: str = ""
    url_variable: str = ""

    @property
    def provider(self) -> str:
        """The preset whose `Server` speaks for it."""
        return self.name if self.server else "openai"


PRESETS = {
    preset.name: preset
    for preset in (
        Preset(
            "ollama",
            "Ollama",
            "Free models on your own machine.",
            "http://127.0.0.1:11434",
            server="swarmstudio.providers.ollama.server:OllamaServer",
            needs_key=False,
            max_calls=2,
            url_variable="OLLAMA_HOST",
        ),
        Preset(
            "openai",
            "OpenAI",
            "GPT models.",
            "https://api.openai.com/v1",
            server="swarmstudio.providers.openai.chat_server:OpenAIServer",
            key_variable="OPENAI_API_KEY",
            url_variable="OPENAI_BASE_URL",
        ),
        Preset(
            "gemini",
            "Gemini",
            "From Google AI Studio.",
            "https://generativelanguage.googleapis.com/v1beta/openai",
            key_variable="GEMINI_API_KEY",
        ),
        Preset("deepseek", "DeepSeek", "DeepSeek's own API.", "https://api.deepseek.com/v1"),
        Preset("qwen", "Qwen", "From Alibaba Model Studio.", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1"),
        Preset("glm", "GLM", "From Z.ai.", "https://api.z.ai/api/paas/v4"),
        Preset("kimi", "Kimi", "From Moonshot AI.", "https://api.moonshot.ai/v1"),
        Preset("vllm", "vLLM", "Your own GPU server.", "http://127.0.0.1:8000/v1", needs_key=False),
        Preset("llamacpp", "llama.cpp", "Your own llama-server.", "http://127.0.0.1:8080/v1", needs_key=False),
        Preset("other", "Another server", "Anything OpenAI-compatible.", "", needs_key=False),
    )
}


def server_at(endpoint: Endpoint) -> Server:
    server: Server = resolve_name(PRESETS[endpoint.provider].server)(endpoint)
    return server


def build(setup: ModelSetup) -> Model:
    """A model for one run. The first call loads the client library, so make it off the event loop."""
    return ChatModel(setup, server_at(setup.endpoint))
