"""The providers that the Models page offers. To add one, give it a line here and, if its format is new, a `Server`."""

from dataclasses import dataclass
from pkgutil import resolve_name

from swarmstudio.engine.ports import Model
from swarmstudio.providers.chat import ChatModel
from swarmstudio.providers.profiles import profile_of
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
    url_help: str = ""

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
            server="swarmstudio.providers.formats.ollama.server:OllamaServer",
            needs_key=False,
            max_calls=2,
            url_variable="OLLAMA_HOST",
        ),
        Preset(
            "openai",
            "OpenAI",
            "GPT models.",
            "https://api.openai.com/v1",
            server="swarmstudio.providers.formats.chat_completions.server:ChatCompletionsServer",
            key_variable="OPENAI_API_KEY",
            url_variable="OPENAI_BASE_URL",
        ),
        Preset(
            "anthropic",
            "Anthropic",
            "Claude models.",
            "https://api.anthropic.com",
            server="swarmstudio.providers.formats.anthropic.server:AnthropicServer",
            key_variable="ANTHROPIC_API_KEY",
            url_variable="ANTHROPIC_BASE_URL",
        ),
        Preset(
            "gemini",
            "Gemini",
            "From Google AI Studio.",
            "https://generativelanguage.googleapis.com/v1beta/openai",
            key_variable="GEMINI_API_KEY",
        ),
        Preset(
            "azure",
            "Azure OpenAI",
            "Your deployments on Azure.",
            "",
            server="swarmstudio.providers.formats.responses.server:ResponsesServer",
            url_help="Such as https://RESOURCE.openai.azure.com/openai/v1. A team names a deployment as its model.",
        ),
        Preset(
            "bedrock",
            "Amazon Bedrock",
            "With a Bedrock API key.",
            "https://bedrock-mantle.us-east-1.api.aws/v1",
            url_help="Put your region in place of us-east-1.",
        ),
        Preset("openrouter", "OpenRouter", "Many makers' models, with one key.", "https://openrouter.ai/api/v1"),
        Preset("groq", "Groq", "Open models, hosted.", "https://api.groq.com/openai/v1"),
        Preset("mistral", "Mistral", "Mistral's own API.", "https://api.mistral.ai/v1"),
        Preset("deepseek", "DeepSeek", "DeepSeek's own API.", "https://api.deepseek.com/v1"),
        Preset("qwen", "Qwen", "From Alibaba Model Studio.", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1"),
        Preset("glm", "GLM", "From Z.ai.", "https://api.z.ai/api/paas/v4"),
        Preset("kimi", "Kimi", "From Moonshot AI.", "https://api.moonshot.ai/v1"),
        Preset("lmstudio", "LM Studio", "Its server on your machine.", "http://127.0.0.1:1234/v1", needs_key=False),
        Preset(
            "vllm",
            "vLLM",
            "Your own GPU server.",
            "http://127.0.0.1:8001/v1",
            needs_key=False,
            url_help="vLLM's usual port, 8000, is also the studio's. On this machine, start it with --port 8001.",
        ),
        Preset("llamacpp", "llama.cpp", "Your own llama-server.", "http://127.0.0.1:8080/v1", needs_key=False),
        Preset("other", "Another server", "Anything OpenAI-compatible.", "", needs_key=False),
    )
}


def server_at(endpoint: Endpoint) -> Server:
    named = PRESETS[profile_of(endpoint).provider or endpoint.provider].server
    server: Server = resolve_name(named)(endpoint)
    return server


def build(setup: ModelSetup) -> Model:
    """A model for one run. The first call loads the client library, so make it off the event loop."""
    return ChatModel(setup, server_at(setup.endpoint))
