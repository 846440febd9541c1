"""What one run's tools may use. Values that must stay hidden are left out of every repr."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class SecretValue:
    host: str
    value: str = field(repr=False)


@dataclass(frozen=True)
class StdioServer:
    command: tuple[str, ...]
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class HttpServer:
    url: str = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)


Server = StdioServer | HttpServer


@dataclass(frozen=True)
class Supplies:
    secrets: Mapping[str, SecretValue] = field(default_factory=dict)
    servers: Mapping[str, Server] = field(default_factory=dict)
    allowed_hosts: frozenset[str] = frozenset()
    consented: bool = True  # without consent, secrets are still redacted from results, but nothing here is used
