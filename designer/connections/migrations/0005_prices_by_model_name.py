from django.apps.registry import Apps
from django.db import migrations


def drop_connection_names(apps: Apps, editor: object) -> None:
    """0.1.0 stored `mock/big` as typed, although the connection `mock` looks its prices up as `big`.

    A server may have such a name itself, as OpenRouter has `openrouter/auto`. So only its list of models can tell.
    """
    prices = apps.get_model("connections", "Price").objects
    for price in list(prices.select_related("connection")):
        connection = price.connection
        bare = price.model.removeprefix(f"{connection.name}/")
        is_meant = bare in connection.listed and price.model not in connection.listed
        if is_meant and not prices.filter(connection=connection, model=bare).exists():
            prices.filter(id=price.id).update(model=bare)


class Migration(migrations.Migration):
    dependencies = [("connections", "0004_deleted_connection")]
    operations = [migrations.RunPython(drop_connection_names, migrations.RunPython.noop)]
