"""What a call costs: at the price that an admin set, else at the list price that genai-prices ships, else unknown."""

from collections.abc import Callable
from functools import lru_cache

from swarmstudio.engine.ports import Usage
from swarmstudio.providers.setup import TokenPrice

Tariff = Callable[[int, int, int], float]  # from the input, output and cached tokens


def tariff(price: TokenPrice | None, url: str, model: str) -> Tariff | None:
    return _at(price) if price else listing(url, model)


def rates(price: TokenPrice | None, url: str, model: str) -> TokenPrice | None:
    """The price to show. Some list prices rise for long prompts; this is that of a short one."""
    found = tariff(price, url, model)
    return TokenPrice(found(1000, 0, 0) * 1000, found(0, 1000, 0) * 1000) if found else None


def cost(tariff: Tariff | None, usage: Usage) -> float | None:
    if tariff is None:
        return None
    if usage.input_tokens is None or usage.output_tokens is None:
        return 0.0 if tariff(1, 1, 0) == 0 else None
    return tariff(usage.input_tokens, usage.output_tokens, usage.cached_tokens)


def _at(price: TokenPrice) -> Tariff:
    cached_price = price.input if price.cached_input is None else price.cached_input
    return lambda sent, written, cached: (
        ((sent - cached) * price.input + cached * cached_price + written * price.output) / 1_000_000
    )


@lru_cache(maxsize=4096)
def listing(url: str, model: str) -> Tariff | None:
    """Found by address as well as name: a local model called gpt-4o does not cost what OpenAI's does."""
    if not url.startswith("https://"):
        return None
    import genai_prices  # a large table, which local servers never need

    try:
        found = genai_prices.calc_price(
            genai_prices.Usage(input_tokens=1, output_tokens=1), model, provider_api_url=url
        )
    except LookupError:
        return None

    def listed(sent: int, written: int, cached: int) -> float:
        usage = genai_prices.Usage(input_tokens=sent, output_tokens=written, cache_read_tokens=cached)
        return float(found.model.calc_price(usage, found.provider).total_price)

    return listed
