"""A connection's address and key: what the environment gives, and what is wrong with one."""

from urllib.parse import urlsplit

from swarmstudio import environment
from swarmstudio.errors import Refused
from swarmstudio.providers.registry import PRESETS, Preset
from swarmstudio.providers.setup import Endpoint


def variables_set(preset: Preset) -> list[str]:
    return [name for name in (preset.url_variable, preset.key_variable) if name and environment.text(name)]


def presets() -> dict[str, Preset]:
    """Those whose connections the environment gives."""
    return {name: preset for name, preset in PRESETS.items() if variables_set(preset)}


def endpoint(preset: Preset) -> Endpoint:
    """Raises Refused, naming the variable at fault."""
    url, key = in_environment(preset), environment.text(preset.key_variable)
    if problem := address_problem(url):
        raise Refused(f"{preset.url_variable} {problem}.", code="bad_connection")
    if problem := key_problem(key):
        raise Refused(f"{preset.key_variable} {problem}.", code="bad_connection")
    return Endpoint(preset.name, preset.provider, url, key)


def in_environment(preset: Preset) -> str:
    """The preset's address if the environment gives its connection, else ""."""
    if not variables_set(preset):
        return ""
    given = environment.text(preset.url_variable).rstrip("/")
    return _ollama_address(given) if preset.provider == "ollama" else given or preset.url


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
