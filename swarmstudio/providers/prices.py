"""What a call costs at the price that an admin set, or else at the list price that genai-prices ships."""

from collections.abc import Callable
from functools import lru_cache

from swarmstudio.engine.ports import Usage
from swarmstudio.providers.setup import TokenPrice

Tariff = Callable[[Usage], float]


def tariff(price: TokenPrice | None, url: str, model: str) -> Tariff | None:
    return _at(price) if price else listing(url, model)


def rates(price: TokenPrice | None, url: str, model: str) -> TokenPrice | None:
    """The price to show. Some list prices rise for long prompts; this is that of a short one."""
    found = tariff(price, url, model)
    return TokenPrice(found(Usage(1000, 0)) * 1000, found(Usage(0, 1000)) * 1000) if found else None


def cost(tariff: Tariff | None, usage: Usage) -> float | None:
    if tariff is None:
        return None
    if usage.input_tokens is None or usage.output_tokens is None:
        return 0.0 if tariff(Usage(1, 1)) == 0 else None
    return tariff(usage)


def _at(price: TokenPrice) -> Tariff:
    def priced(usage: Usage) -> float:
        fresh = (usage.input_tokens or 0) - usage.cached_tokens - usage.cache_write_tokens
        read = usage.cached_tokens * (price.input if price.cached_input is None else price.cached_input)
        stored = usage.cache_write_tokens * (price.input if price.cache_write is None else price.cache_write)
        return (fresh * price.input + read + stored + (usage.output_tokens or 0) * price.output) / 1_000_000

    return priced


@lru_cache(maxsize=4096)
def listing(url: str, model: str) -> Tariff | None:
    """Found by address as well as name: a local model called gpt-4o does not cost what OpenAI's does."""
    return _listed(model, url=url) if url.startswith("https://") else None


@lru_cache(maxsize=4096)
def listing_by_name(provider: str, model: str) -> Tariff | None:
    """For a call that another program made, at an address that is not known."""
    return _listed(model, provider=provider or None) or _listed(model)


def _listed(model: str, url: str | None = None, provider: str | None = None) -> Tariff | None:
    import genai_prices  # a large table, which local servers never need

    one = genai_prices.Usage(input_tokens=1, output_tokens=1)
    try:
        if url:
            found = genai_prices.calc_price(one, model, provider_api_url=url)
        else:
            found = genai_prices.calc_price(one, model, provider_id=provider)
    except LookupError:
        return None

    def listed(usage: Usage) -> float:
        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=usage.cache_write_tokens,
        )
        return float(found.model.calc_price(counts, found.provider).total_price)

    return listed
