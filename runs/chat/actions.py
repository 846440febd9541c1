"""Setting a chat up, and what a guest does in it beyond sending messages."""

from collections.abc import Sequence
from math import isfinite
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from designer.access import published_version
from designer.actions import require_owner
from designer.models import Team
from runs.access import Guest, run_or_404
from runs.chat.models import AllowedSite, TeamChat, Thumb
from swarmstudio.environment import origin_of
from swarmstudio.errors import Refused
from swarmstudio.text import shorten, storable

MOST_SITES = 50
MOST_DAILY_RUNS = 1_000_000_000


@transaction.atomic
def set_chat(
    team: Team,
    user: User,
    *,
    enabled: bool | None = None,
    attachments: bool | None = None,
    origins: Sequence[str] | None = None,
    daily_cost: float | None = None,
    daily_runs: int | None = None,
) -> TeamChat:
    """What is not given stays as it is."""
    require_owner(team, user, "set up the chat of")
    if enabled:
        published_version(team)
    if daily_cost is not None and not (isfinite(daily_cost) and daily_cost >= 0):
        raise Refused("daily_cost: give a number of dollars, from 0 up.")
    if daily_runs is not None and not 0 <= daily_runs <= MOST_DAILY_RUNS:
        raise Refused(f"daily_runs: give a number from 0 to {MOST_DAILY_RUNS:,}.")
    chat = locked_chat(team)
    given = {"enabled": enabled, "attachments": attachments, "daily_cost": daily_cost, "daily_runs": daily_runs}
    for name, value in given.items():
        if value is not None:
            setattr(chat, name, value)
    chat.save()
    if origins is not None:
        chat.sites.all().delete()
        AllowedSite.objects.bulk_create(AllowedSite(chat=chat, origin=origin) for origin in read_origins(origins))
    return chat


def locked_chat(team: Team) -> TeamChat:
    return TeamChat.objects.select_for_update(no_key=True).get_or_create(team=team)[0]


def read_origins(addresses: Sequence[str]) -> list[str]:
    if len(addresses) > MOST_SITES:
        raise Refused(f"A chat can have at most {MOST_SITES} allowed sites.")
    origins = {address: origin_of(address.strip()) for address in addresses}
    if wrong := [address for address, origin in origins.items() if not origin]:
        raise Refused(
            f"“{shorten(storable(wrong[0]), 100)}” is not a site. "
            "Give each site's address with no path and no *, such as https://shop.example.com."
        )
    return list(dict.fromkeys(origins.values()))


@transaction.atomic
def give_thumb(guest: Guest, run_id: UUID, up: bool | None, comment: str = "") -> None:
    """It replaces an earlier one, and None takes that back."""
    run = run_or_404(guest, run_id)
    if not run.finished:
        raise Refused("This answer is not finished yet.", 409, "unfinished")
    if len(comment) > Thumb.COMMENT_LENGTH:
        raise Refused(f"A comment can be at most {Thumb.COMMENT_LENGTH:,} characters.", 413, "too_large")
    if up is None:
        Thumb.objects.filter(run=run).delete()
    else:
        Thumb.objects.update_or_create(run=run, defaults={"up": up, "comment": storable(comment).strip()})
