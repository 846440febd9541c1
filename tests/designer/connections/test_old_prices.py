from importlib import import_module

import pytest
from django.apps import apps

from designer.connections.models import Connection

migration = import_module("designer.connections.migrations.0005_prices_by_model_name")


@pytest.mark.parametrize(
    ("listed", "stored", "expected"),
    [
        (["big"], ["mock/big", ""], {"big": 0, "": 1}),
        (["big"], ["mock/big", "big"], {"mock/big": 0, "big": 1}),
        (["big", "mock/big"], ["mock/big"], {"mock/big": 0}),
        (["big"], ["other/big"], {"other/big": 0}),
        ([], ["mock/big"], {"mock/big": 0}),
    ],
    ids=["meant", "priced twice", "the server's own name", "another prefix", "nothing listed"],
)
def test_a_price_under_the_name_that_the_page_showed_moves_only_where_that_is_clear(db, listed, stored, expected):
    connection = Connection.objects.create(name="mock", listed=listed)
    for dollars, model in enumerate(stored):
        connection.prices.create(model=model, input=dollars, output=dollars)
    migration.drop_connection_names(apps, None)
    assert dict(connection.prices.values_list("model", "input")) == expected
