from django.contrib.sessions.backends.db import SessionStore

from swarmstudio.jobs.registry import periodic


@periodic("accounts.clear_sessions", seconds=3600)
def clear_sessions() -> None:
    """Anyone who sets out for the sign-on provider leaves a session behind."""
    SessionStore.clear_expired()
