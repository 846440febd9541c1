from typing import Any

from django.contrib.auth.backends import ModelBackend


class SignOnBackend(ModelBackend):
    """Keeps the logins that the provider vouched for, and accepts no password."""

    def authenticate(self, *args: Any, **kwargs: Any) -> None:
        return None

    async def aauthenticate(self, *args: Any, **kwargs: Any) -> None:
        return None
