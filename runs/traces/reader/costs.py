"""What an observed model call cost."""

from collections.abc import Mapping

from runs.traces.reader.conventions import ModelSpan
from swarmstudio.providers import prices
from swarmstudio.providers.setup import TokenPrice

# The prices that admins set, by connection and model. With no model, a price is for the connection's other models.
SetPrices = Mapping[tuple[str, str], TokenPrice]

_SELF_HOSTED = ("ollama", "llamacpp", "llama_cpp", "lmstudio", "vllm")


def cost_of(use: ModelSpan, set_prices: SetPrices) -> float | None:
    """As its span says, or else at an admin's price, or else at the list price."""
    if use.usage.reported_cost is not None:
        return use.usage.reported_cost
    on_any = (price for (_, model), price in set_prices.items() if model == use.model)
    price = set_prices.get((use.provider, use.model)) or next(on_any, None) or set_prices.get((use.provider, ""))
    if price or use.address:
        tariff = prices.tariff(price, use.address, use.model)
    else:
        tariff = None if use.provider in _SELF_HOSTED else prices.listing_by_name(use.provider, use.model)
    try:
        cost = prices.cost(tariff, use.usage)
    except ValueError:  # its counts contradict each other
        return None
    return None if cost is None else max(cost, 0)
