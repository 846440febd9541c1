"""The kinds of model server. To add one, write a `Server` and name it here."""

from pkgutil import resolve_name

from swarmstudio.engine.ports import Model
from swarmstudio.providers.chat import ChatModel
from swarmstudio.providers.server import Server
from swarmstudio.providers.setup import Endpoint, ModelSetup

# Named, not imported: each client library takes a good part of a second to load.
PROVIDERS = {
    "openai": "swarmstudio.providers.openai_server:OpenAIServer",
    "ollama": "swarmstudio.providers.ollama_server:OllamaServer",
}


def server_at(endpoint: Endpoint) -> Server:
    server: Server = resolve_name(PROVIDERS[endpoint.provider])(endpoint)
    return server


def build(setup: ModelSetup) -> Model:
    """A model for one run. The first call loads the client library, so make it off the event loop."""
    return ChatModel(setup, server_at(setup.endpoint))
