"""Reading settings from environment variables. An empty variable is an unset one."""

import math
import os
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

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


def text(name: str) -> str:
    """The variable or else, as Docker secrets are passed, the content of the file that NAME_FILE names."""
    value, path = os.environ.get(name, "").strip(), os.environ.get(f"{name}_FILE")
    if value or not path:
        return value
    try:
        value = Path(path).read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeDecodeError) as error:
        raise ImproperlyConfigured(f"The file in {name}_FILE cannot be read: {error}") from error
    if not value:
        raise ImproperlyConfigured(f"The file in {name}_FILE is empty.")
    return value


def seconds(name: str, default: float) -> float:
    try:
        value = float(text(name) or default)
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise ImproperlyConfigured(f"{name} must be a number of seconds above zero, not {text(name)!r}.")
    return value


def count(name: str, default: int) -> int:
    value = text(name) or str(default)
    if not value.isdecimal() or not int(value):
        raise ImproperlyConfigured(f"{name} must be a whole number above zero, not {value!r}.")
    return int(value)


def optional_count(name: str) -> int | None:
    """Zero is a count too."""
    if text(name) and not text(name).isdecimal():
        raise ImproperlyConfigured(f"{name} must be a whole number, not {text(name)!r}.")
    return int(text(name)) if text(name) else None


def origin(name: str) -> str:
    """A scheme, host and port, spelled as a browser's Origin header spells them."""
    if not text(name):
        return ""
    mistake = ImproperlyConfigured(
        f"{name} must be an address with no path, such as https://studio.example.com, not {text(name)!r}."
    )
    try:
        url = urlsplit(text(name))
        port = url.port
    except ValueError:
        raise mistake from None
    if url.scheme not in ("http", "https") or not url.hostname or url.path.strip("/") or url.query or url.username:
        raise mistake
    usual_port = port in (None, 443 if url.scheme == "https" else 80)
    return f"{url.scheme}://{host_of(text(name))}" + ("" if usual_port else f":{port}")


def host_of(url: str) -> str:
    host = urlsplit(url).hostname or ""
    return f"[{host}]" if ":" in host else host


def redis_url(name: str) -> str:
    url = text(name)
    if url and not url.startswith(("redis://", "rediss://")):
        raise ImproperlyConfigured(f"{name} must start with redis:// or rediss://.")
    return url


def database(name: str, default: Path) -> dict[str, Any]:
    url = text(name)
    if url and not url.startswith(("postgres://", "postgresql://", "sqlite://")):
        raise ImproperlyConfigured(f"{name} must start with postgres:// or sqlite://.")
    config: dict[str, Any] = environ.Env.db_url_config(url) if url else {"NAME": str(default)}
    options: dict[str, Any] = _POSTGRES_OPTIONS
    if not url.startswith("postgres"):
        config["ENGINE"], options = "swarmstudio.database.sqlite", _SQLITE_OPTIONS
    return {**config, "CONN_HEALTH_CHECKS": True, "OPTIONS": {**options, **config.get("OPTIONS", {})}}
