"""A model's name in a team file: connection/model."""

from swarmstudio.engine.spec import DRY_RUN
from swarmstudio.errors import Refused
from swarmstudio.text import shorten, storable

MAX_MODEL_NAME = 200


def split(name: str) -> tuple[str, str]:
    """The connection and the model. Raises Refused, also for dry-run, which has no connection."""
    connection, _, model = name.partition("/")
    if not model.strip() or not model.isprintable() or len(model) > MAX_MODEL_NAME:
        advice = f"Write connection/model, such as ollama/llama3.2, or {DRY_RUN}."
        raise Refused(f'"{_shown(name)}" is not a model\'s name. {advice}', code="unknown_model")
    return connection, model


def not_connected(name: str, remedy: str) -> Refused:
    return Refused(f'The model "{_shown(name)}" needs a connection that is not set up. {remedy}', code="unknown_model")


def _shown(name: str) -> str:
    return shorten(storable(name), 80)
