"""Model servers, behind the engine's `Model` port."""

from swarmstudio.providers.registry import build
from swarmstudio.providers.setup import Endpoint, ModelSetup, TokenPrice

__all__ = ["Endpoint", "ModelSetup", "TokenPrice", "build"]
