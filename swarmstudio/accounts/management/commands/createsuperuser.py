from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from swarmstudio.accounts import people


class Command(createsuperuser.Command):
    """Django's own, after which the first admin gets what was made before there was one."""

    def handle(self, *args: Any, **options: Any) -> None:
        super().handle(*args, **options)
        people.take_over_placeholder(people.first_admin())
