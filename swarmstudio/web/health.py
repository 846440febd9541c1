"""`/healthz`: whether the database can be read and written, and the broker answers."""

import secrets
import time

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.sessions.models import Session
from django.db import Error, connection, transaction
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from swarmstudio.database import outages
from swarmstudio.database.connections import outage_of

# Anyone may ask, so a write that worked is trusted for this long.
WRITE_SECONDS = 1
# More than the free room in a few pages, which a database on a full disk may still have.
WRITE_BYTES = 32_000

_written = -float("inf")


@login_not_required
@never_cache
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    states = {"database": _database_outage() or "ok", "broker": "ok" if _broker_answers() else "down"}
    return JsonResponse(states, status=200 if set(states.values()) == {"ok"} else 503)


def _database_outage() -> outages.Outage | None:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
        _try_a_write()
    except Error as error:
        return outage_of(error) or outages.Outage.DOWN
    return outages.blocking_writes()


def _try_a_write() -> None:
    """An expired session, which lets nobody in if it is left behind."""
    global _written
    if time.monotonic() - _written > WRITE_SECONDS:
        filler = secrets.token_hex(WRITE_BYTES // 2)
        with transaction.atomic():
            row = Session.objects.create(pk=secrets.token_hex(16), session_data=filler, expire_date=timezone.now())
        row.delete()
        _written = time.monotonic()


def _broker_answers() -> bool:
    if not settings.REDIS_URL:
        return True
    import redis

    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2) as broker:
            return bool(broker.ping())
    except redis.RedisError:
        return False
