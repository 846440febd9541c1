"""All that is needed to call a model, as plain values."""

from dataclasses import dataclass, field

from swarmstudio.providers.extras import Extras


@dataclass(frozen=True)
class TokenPrice:
    """US dollars for a million tokens. Tokens read from a cache, or written to it, cost as input unless set."""

    input: float
    output: float
    cached_input: float | None = None
    cache_write: float | None = None


@dataclass(frozen=True)
class Endpoint:
    connection: str
    provider: str
    url: str
    key: str = field(default="", repr=False)
    extras: Extras = field(default=Extras(), repr=False)

    @property
    def secrets(self) -> list[str]:
        """What no reply, error or stored request may hold. Longest first, since one may be part of another."""
        return sorted(filter(None, {self.key, *self.extras.secrets}), key=len, reverse=True)


@dataclass(frozen=True, kw_only=True)
class ModelSetup:
    connection: str
    provider: str
    url: str
    model: str
    key: str = field(default="", repr=False)
    extras: Extras = field(default=Extras(), repr=False)
    price: TokenPrice | None = None  # as an admin set it
    max_calls: int | None = None  # at once on this connection, across workers

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint(self.connection, self.provider, self.url, self.key, self.extras)
