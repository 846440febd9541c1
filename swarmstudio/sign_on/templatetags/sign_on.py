from django import template
from django.conf import settings
from django.contrib.auth.models import User

from swarmstudio.sign_on.models import Identity

register = template.Library()


@register.simple_tag
def ways_in() -> dict[str, object]:
    """For `{% ways_in as ways %}`. `provider` is its name, and empty in a studio with no single sign-on."""
    config = settings.SIGN_ON
    return {
        "passwords": settings.PASSWORDS,
        "provider": config.name if config else "",
        "decides_admins": bool(config and config.decides_admins),
    }


@register.filter
def identity(user: User) -> Identity | None:
    """At today's provider. It uses the identities that a list has prefetched."""
    if settings.SIGN_ON is None:
        return None
    return next((found for found in user.identities.all() if found.issuer == settings.SIGN_ON.issuer), None)
