"""What one run's tools may use. Values that must stay hidden are left out of every repr."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol


@dataclass(frozen=True)
class SecretValue:
    host: str
    value: str = field(repr=False)


@dataclass(frozen=True)
class StdioServer:
    command: tuple[str, ...]
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)


class TokenStore(Protocol):
    """One server's OAuth tokens. All workers share it, because a refresh token may work only once."""

    async def get(self, key: str) -> str | None: ...

    async def compare_and_set(self, key: str, expected: str | None, value: str | None, ttl: int | None) -> bool:
        """Stores `value` for `ttl` seconds if the key holds `expected`, and says whether. None is no value."""


@dataclass(frozen=True)
class OAuthAccess:
    store: TokenStore
    # `issuer`, `client_id` and `client_secret`, where an admin had to register the studio by hand.
    client: Mapping[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class HttpServer:
    url: str = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    oauth: OAuthAccess | None = None


Server = StdioServer | HttpServer


@dataclass(frozen=True)
class Supplies:
    secrets: Mapping[str, SecretValue] = field(default_factory=dict)
    servers: Mapping[str, Server] = field(default_factory=dict)
    allowed_hosts: frozenset[str] = frozenset()
    consented: bool = True  # without consent, secrets are still redacted from results, but nothing here is used
