from django import template
from django.contrib.auth.models import User

from runs import spend

register = template.Library()


@register.filter
def spent_this_month(user: User) -> float:
    return spend.this_month(user.id)
