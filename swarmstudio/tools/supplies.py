"""What one run's tools may use. Values that must stay hidden are left out of every repr."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol
from urllib.parse import parse_qsl, urlsplit

from swarmstudio.engine.citations import CitedPassage
from swarmstudio.plugins import PluginTool
from swarmstudio.redaction import SHORTEST_DISTINCT, Redactor

_CREDENTIAL_NAME = re.compile(
    r"((api|access|secret|^)[_-]?key|token|secret|pass(word|wd|phrase)|auth(orization)?|(^|[_-])(pass|pin)|_pwd)$",
    re.IGNORECASE,
)
_SWITCH = re.compile(r".{,3}|true|false|none", re.IGNORECASE)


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


class Library(Protocol):
    async def search(self, collection: str, query: str) -> list[CitedPassage]:
        """Raises ToolError if the run may search no collection of that name."""


@dataclass(frozen=True)
class Supplies:
    secrets: Mapping[str, SecretValue] = field(default_factory=dict)
    servers: Mapping[str, Server] = field(default_factory=dict)
    allowed_hosts: frozenset[str] = frozenset()
    addresses: Mapping[str, str] = field(default_factory=dict)  # the team's, in this studio
    consented: bool = True  # without consent, secrets are still redacted from results, but nothing here is used
    library: Library | None = None  # needs no consent, since it is the team's and not the user's
    # A program's own, by name. One takes the place of the team file's tool of that name.
    functions: Mapping[str, PluginTool] = field(default_factory=dict)

    @cached_property
    def redactor(self) -> Redactor:
        secrets = [(name, secret.value) for name, secret in self.secrets.items()]
        hidden = [pair for server in self.servers.values() for pair in _hidden_values(server) if _is_credential(*pair)]
        return Redactor(secrets + hidden)


def _hidden_values(server: Server) -> Iterator[tuple[str, str]]:
    if isinstance(server, HttpServer):
        pairs = [*server.headers.items(), *parse_qsl(urlsplit(server.url).query)]
    else:
        pairs = list(server.environment.items())
    for name, value in pairs:
        yield from {(name, value), (name, value.rpartition(" ")[2])}  # the token of "Bearer TOKEN" too


def _is_credential(name: str, value: str) -> bool:
    """A server's hidden values hold its settings too, and redacting a port or a region would spoil its results."""
    return len(value) >= SHORTEST_DISTINCT or bool(_CREDENTIAL_NAME.search(name) and not _SWITCH.fullmatch(value))
