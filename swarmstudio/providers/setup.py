"""All that is needed to call a model, as plain values."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class TokenPrice:
    """US dollars for a million tokens."""

    input: float
    output: float
    cached_input: float | None = None


@dataclass(frozen=True)
class Endpoint:
    connection: str
    provider: str
    url: str
    key: str = field(default="", repr=False)


@dataclass(frozen=True, kw_only=True)
class ModelSetup:
    connection: str
    provider: str
    url: str
    model: str
    key: str = field(default="", repr=False)
    price: TokenPrice | None = None  # as an admin set it
    max_calls: int | None = None  # at once on this connection, across workers

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint(self.connection, self.provider, self.url, self.key)
