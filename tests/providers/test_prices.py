import pytest

from swarmstudio.engine.ports import Usage
from swarmstudio.providers import ModelSetup, TokenPrice, build

OPENAI = "https://api.openai.com/v1"


def cost(usage, url=OPENAI, model="gpt-4o", price=None):
    """Nothing is sent: prices are looked up offline."""
    return build(ModelSetup(connection="c", provider="openai", url=url, model=model, price=price)).cost(usage)


def test_a_list_price_is_found_by_address_and_name():
    assert cost(Usage(1_000_000, 100_000)) == pytest.approx(2.5 + 1)
    assert cost(Usage(1_000_000, 0, cached_tokens=1_000_000)) == pytest.approx(1.25)


def test_an_admins_price_comes_first():
    assert cost(Usage(2000, 1000, 1000), price=TokenPrice(1, 4)) == pytest.approx(0.006)
    assert cost(Usage(2000, 1000, 1000), price=TokenPrice(1, 4, cached_input=0)) == pytest.approx(0.005)


@pytest.mark.parametrize(
    "where", [{"url": "http://127.0.0.1:8000/v1"}, {"url": "https://models.example.com/v1"}, {"model": "unheard-of"}]
)
def test_any_other_price_is_unknown(where):
    assert cost(Usage(10, 10), **where) is None


def test_without_counts_the_cost_is_unknown():
    assert cost(Usage(10, None)) is None


def test_a_list_price_counts_cache_writes():
    usage = Usage(1_000_000, 0, cache_write_tokens=1_000_000)

    assert cost(usage, "https://api.anthropic.com", "claude-haiku-4-5") == pytest.approx(1.25)
