"""Reading settings from environment variables. An empty variable is an unset one."""

import math
import os
import re
from pathlib import Path
from urllib.parse import urlsplit

_HOST = re.compile(r"[a-z0-9_][a-z0-9_.-]{0,252}|\[[0-9a-f:.]+\]")


class BadVariable(Exception):
    """The message names the variable, and what it should be."""


def text(name: str) -> str:
    """The variable or else, as Docker secrets are passed, the content of the file that NAME_FILE names."""
    value, path = os.environ.get(name, "").strip(), os.environ.get(f"{name}_FILE")
    if value or not path:
        return value
    try:
        value = Path(path).read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeDecodeError) as error:
        raise BadVariable(f"The file in {name}_FILE cannot be read: {error}") from error
    if not value:
        raise BadVariable(f"The file in {name}_FILE is empty.")
    return value


def seconds(name: str, default: float) -> float:
    try:
        value = float(text(name) or default)
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise BadVariable(f"{name} must be a number of seconds above zero, not {text(name)!r}.")
    return value


def count(name: str, default: int) -> int:
    value = text(name) or str(default)
    if not value.isdecimal() or not int(value):
        raise BadVariable(f"{name} must be a whole number above zero, not {value!r}.")
    return int(value)


def optional_count(name: str) -> int | None:
    """Zero is a count too."""
    if text(name) and not text(name).isdecimal():
        raise BadVariable(f"{name} must be a whole number, not {text(name)!r}.")
    return int(text(name)) if text(name) else None


def origin(name: str) -> str:
    found = origin_of(text(name))
    if text(name) and not found:
        raise BadVariable(
            f"{name} must be an address with no path, such as https://studio.example.com, not {text(name)!r}."
        )
    return found


def origin_of(address: str) -> str:
    """A scheme, host and port, spelled as a browser's Origin header spells them. Empty for any other address."""
    try:
        url = urlsplit(address)
        port, host = url.port, host_of(address).encode("idna").decode()
    except ValueError:
        return ""
    if url.scheme not in ("http", "https") or url.path.strip("/") or url.query or url.username:
        return ""
    usual_port = port in (None, 443 if url.scheme == "https" else 80)
    return f"{url.scheme}://{host}" + ("" if usual_port else f":{port}") if _HOST.fullmatch(host) else ""


def hosts(name: str) -> list[str]:
    """Host names between commas. A port is dropped, since the studio answers to a name on any port."""
    entries = [entry.strip() for entry in text(name).split(",") if entry.strip()]
    origins = {entry: origin_of(entry if "://" in entry else f"http://{entry}") for entry in entries}
    if wrong := [entry for entry, found in origins.items() if not found]:
        raise BadVariable(f"{name} must be host names, such as host.docker.internal, not {wrong[0]!r}.")
    return [host_of(found) for found in origins.values()]


def host_of(url: str) -> str:
    host = urlsplit(url).hostname or ""
    return f"[{host}]" if ":" in host else host


def redis_url(name: str) -> str:
    url = text(name)
    if url and not url.startswith(("redis://", "rediss://")):
        raise BadVariable(f"{name} must start with redis:// or rediss://.")
    return url
