"""Django's settings for the database that a variable names."""

import secrets
from pathlib import Path
from typing import Any

import environ

from swarmstudio.environment import BadVariable, text

_SQLITE_OPTIONS = {
    "transaction_mode": "IMMEDIATE",
    "timeout": 30,
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON;",
}
# Under ASGI every request has a thread of its own, so without a pool a burst would use up the server's connections.
_POSTGRES_OPTIONS = {
    "pool": {"min_size": 1, "max_size": 20, "timeout": 15},
    "connect_timeout": 5,
    # By this name, a restore tells its own connections from those of a studio that is running.
    "application_name": f"swarmstudio {secrets.token_hex(4)}",
}


def database_in(name: str, default: Path) -> dict[str, Any]:
    url = text(name)
    if url and not url.startswith(("postgres://", "postgresql://", "sqlite://")):
        raise BadVariable(f"{name} must start with postgres:// or sqlite://.")
    config: dict[str, Any] = environ.Env.db_url_config(url) if url else {"NAME": str(default)}
    options: dict[str, Any] = _POSTGRES_OPTIONS
    if not url.startswith("postgres"):
        config["ENGINE"], options = "swarmstudio.database.sqlite", _SQLITE_OPTIONS
    return {**config, "CONN_HEALTH_CHECKS": True, "OPTIONS": {**options, **config.get("OPTIONS", {})}}
