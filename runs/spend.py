"""What each user's model calls have cost this month, and their cap."""

from datetime import date

from django.db import connection
from django.utils import timezone

from runs.models import Spend
from swarmstudio.engine.ports import Model, Usage

_CHARGE = """
    INSERT INTO runs_spend (user_id, month, dollars) VALUES (%s, %s, %s)
    ON CONFLICT (user_id, month) DO UPDATE SET dollars = runs_spend.dollars + excluded.dollars
"""


def this_month(user_id: int) -> float:
    return Spend.objects.filter(user_id=user_id, month=_month()).values_list("dollars", flat=True).first() or 0


def this_month_by_user() -> dict[int, float]:
    return dict(Spend.objects.filter(month=_month()).values_list("user", "dollars"))


def charge(user_id: int, dollars: float) -> None:
    with connection.cursor() as cursor:
        cursor.execute(_CHARGE, [user_id, _month().isoformat(), dollars])


def past_cap(user_id: int, cap: float | None) -> str | None:
    """Why the user may spend no more, if that is so."""
    return None if cap is None or (spent := this_month(user_id)) < cap else cap_reached(spent, cap)


def cap_reached(spent: float, cap: float) -> str:
    return f"You have spent ${spent:,.2f} this month, and your monthly cap is ${cap:,.2f}. Ask an admin to raise it."


def unpriced(name: str) -> str:
    """Why a user with a cap may not use this model: nothing that it cost would count."""
    return (
        f"The price of {name} is unknown, so your monthly cap cannot be kept. "
        "An admin can set the price on the Models page, as 0 if the model is free."
    )


def unit_cost(model: Model) -> float | None:
    """Of a thousand tokens each way; None where the price is unknown."""
    return model.cost(Usage(1000, 1000))


def _month() -> date:
    return timezone.now().date().replace(day=1)
