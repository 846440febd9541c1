"""The providers that the Models page offers, and the environment variables that give a ready connection."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from swarmstudio import environment


@dataclass(frozen=True)
class Preset:
    name: str
    title: str
    about: str
    url: str
    provider: str = "openai"
    needs_key: bool = True
    max_calls: int | None = None
    key_variable: str = ""
    url_variable: str = ""

    @property
    def variables(self) -> list[str]:
        """Those of its environment variables that are set."""
        return [name for name in (self.url_variable, self.key_variable) if name and environment.text(name)]

    def address_in_environment(self) -> str:
        """Its address if the environment gives this connection, else ""."""
        if not self.variables:
            return ""
        given = environment.text(self.url_variable).rstrip("/")
        return _ollama_address(given) if self.provider == "ollama" else given or self.url


def _ollama_address(host: str) -> str:
    """OLLAMA_HOST is also what Ollama itself listens on, so it may be a bare host, a bare port or 0.0.0.0."""
    if "://" not in host:
        name, slash, path = host.partition("/")
        has_port = ":" in name.rpartition("]")[2]
        host = f"http://{'127.0.0.1' * name.startswith(':')}{name}{'' if has_port else ':11434'}{slash}{path}"
    return host.replace("//0.0.0.0", "//127.0.0.1", 1).replace("//[::]", "//[::1]", 1)


def address_problem(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        parts.port  # noqa: B018 - reading it checks it
        (parts.hostname or "").encode("idna")
    except ValueError:
        return "is not a valid address"
    if parts.scheme not in ("http", "https") or not parts.hostname or not url.isprintable() or " " in url:
        return "must start with http:// or https:// and name a host, with no spaces"
    if "@" in parts.netloc or "?" in url or "#" in url:
        return "must hold no password, ? or #; a key has its own place"
    return None


def key_problem(key: str) -> str | None:
    return None if key.isascii() and key.isprintable() else "has a line break or a character that no key has"


PRESETS = {
    preset.name: preset
    for preset in (
        Preset(
            "ollama",
            "Ollama",
            "Free models on your own machine.",
            "http://127.0.0.1:11434",
            provider="ollama",
            needs_key=False,
            max_calls=2,
            url_variable="OLLAMA_HOST",
        ),
        Preset(
            "openai",
            "OpenAI",
            "GPT models.",
            "https://api.openai.com/v1",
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
