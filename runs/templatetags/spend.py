from django import template
from django.contrib.auth.models import User
from django.forms import BoundField

from runs import spend

register = template.Library()


@register.filter
def spent_this_month(user: User) -> float:
    return spend.this_month(user.id)


@register.filter
def with_spending(rows: list[tuple[User, BoundField]]) -> list[tuple[User, BoundField, float]]:
    spent = spend.this_month_by_user()
    return [(user, field, spent.get(user.id, 0)) for user, field in rows]
