"""Counting a caller's requests across web servers, in Redis."""

from functools import cache

from django.conf import settings
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry


def add_one(caller: str, second: int) -> int | None:
    """The count for this second, or None while Redis is down."""
    key = f"swarmstudio:requests:{caller}:{second}"
    both = _redis(settings.REDIS_URL).pipeline()
    both.incr(key)
    both.expire(key, 5)
    try:
        return int(both.execute()[0])
    except RedisError:
        return None


@cache
def _redis(url: str) -> Redis:
    return Redis.from_url(url, socket_timeout=0.25, socket_connect_timeout=0.25, retry=Retry(NoBackoff(), 1))
