"""Another framework's choice of model, as `connection/model` and settings."""

import re
from typing import Any
from urllib.parse import urlsplit

from designer.importers.fields import Fields
from designer.importers.notes import Notes
from swarmstudio.engine.spec import Settings

_BY_MODEL = {r"gpt-|chatgpt|o\d": "openai", "gemini": "gemini", "claude": "anthropic"}
_BY_HOST = {"api.openai.com": "openai", "generativelanguage.googleapis.com": "gemini"}
_OLLAMA_PORT = 11434
_ADDRESS_KEYS = ("base_url", "api_base", "azure_endpoint", "host")
_RENAMED_SETTINGS = {"max_completion_tokens": "max_tokens", "num_predict": "max_tokens"}


def maker_of(model: str) -> str | None:
    return next((connection for pattern, connection in _BY_MODEL.items() if re.match(pattern, model)), None)


def own_server(client: Fields, notes: Notes) -> str | None:
    """A connection's name for the server that the client names, if it does. Its key and address stay behind."""
    if client.unread.pop("api_key", None):
        notes.add("No API key in the file was kept. Keys go on the Models page.")
    address = next(filter(None, [client.text(key) for key in _ADDRESS_KEYS]), None)
    if address is None:
        return None
    try:
        parts = urlsplit(address if "//" in address else f"//{address}")
        host, port = parts.hostname or "", parts.port
    except ValueError:
        host, port = "", None
    name = _BY_HOST.get(host) or ("ollama" if port == _OLLAMA_PORT else re.sub(r"\W+", "-", host) or "custom")
    notes.add(f"A model server's address is no part of a team. Add it on the Models page as the connection `{name}`.")
    return name


def settings_of(client: Fields) -> dict[str, Any]:
    keys = [key for key in client.unread if _RENAMED_SETTINGS.get(key, key) in Settings.model_fields]
    found = {_RENAMED_SETTINGS.get(key, key): client.unread.pop(key) for key in keys}
    if isinstance(found.get("stop"), str):
        found["stop"] = [found["stop"]]
    return {key: value for key, value in found.items() if value is not None}


def lift_shared_model(nodes: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """Take the model and settings off the agents if all have the same, for the team to hold once."""
    if any(node.get("kind") == "team" for node in nodes.values()):
        return {}
    agents = [node for node in nodes.values() if "kind" not in node]
    shared = {}
    for key in ("model", "settings"):
        if agents and agents[0].get(key) and all(agent.get(key) == agents[0][key] for agent in agents):
            shared[key] = agents[0][key]
            for agent in agents:
                del agent[key]
    return shared
