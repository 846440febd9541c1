"""What keeps guests from running up a bill: a rate for each guest and address, and the team's budgets for a day."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from math import ceil
from statistics import fmean

from django.db import transaction
from django.db.models import F
from django.http import Http404
from django.utils import timezone
from django.utils.crypto import salted_hmac

from runs.access import Guest
from runs.chat.actions import locked_chat
from runs.chat.models import TeamChat
from runs.guests import messages
from runs.models import AT_WORK, Run, RunQuerySet, Thread
from runs.store.files import GivenFile, NewFile
from swarmstudio.errors import Refused

logger = logging.getLogger(__name__)

FROM_THE_PAGE, FROM_A_CLIENT = "chat", "guest_token"  # the sources of the runs that these limits hold for
MESSAGE_LENGTH = 8000
GUEST_MESSAGES = 15
ADDRESS_MESSAGES = 40
RATE_PERIOD = timedelta(minutes=1)
_RUNS_FOR_AN_ESTIMATE = 20


def send(
    guest: Guest,
    text: str,
    *,
    source: str,
    address: str,
    thread: Thread | None,
    key: str | None,
    files: Sequence[GivenFile] = (),
) -> messages.Sent:
    """`messages.send` within the limits. Its refusals are fit for the guest to read."""
    if len(text) > MESSAGE_LENGTH:
        raise Refused(f"A message can be at most {MESSAGE_LENGTH:,} characters.", 413, "too_large")
    began, is_a_run = timezone.now(), _leads_to_a_run(thread)
    with transaction.atomic():
        chat = locked_chat(guest.team)
        _check_files(chat, files)
        _count_message(chat, guest, address)
        if is_a_run:
            _count_run(chat)
    was_needed = False
    try:
        sent = messages.send(guest, text, source=source, thread=thread, key=key, files=files)
        was_needed = sent.how == "kept" or sent.run.created >= began
    except Refused as refused:
        if (shown := messages.for_guest(refused)) is not refused:
            logger.warning("A guest of %s was turned away: %s", guest.team.id, refused.message)
        raise shown from None
    except Http404:
        raise Http404("This conversation is no longer there.") from None
    finally:
        if is_a_run and not was_needed:
            TeamChat.objects.filter(id=chat.id, day=chat.day, runs__gt=0).update(runs=F("runs") - 1)
    return sent


def _check_files(chat: TeamChat, files: Sequence[GivenFile]) -> None:
    if files and not chat.attachments:
        raise Refused("This assistant takes only text.", code="invalid_request")
    if not all(isinstance(file, NewFile) for file in files):
        raise Refused("A guest cannot give a file_id. Send the file as file_data.", code="invalid_request")


def _leads_to_a_run(thread: Thread | None) -> bool:
    """An answer belongs to a run that has been counted, and messages that are kept make one run together."""
    unfinished = thread.runs.filter(ended=None).only("thread", "pending").first() if thread else None
    if thread is None or unfinished is None:
        return True
    return not (unfinished.open_question or messages.kept_in(thread))


def _count_message(chat: TeamChat, guest: Guest, address: str) -> None:
    """Anyone can get a new anonymous id, so those also count by address. A site's guests may all come by its server."""
    now = timezone.now()
    chat.recent.filter(created__lte=now - RATE_PERIOD).delete()
    sender = {"guest": _hashed(f"{guest.space} {guest.id}"), "address": _hashed(address) if guest.anonymous else ""}
    for column, most in (("guest", GUEST_MESSAGES), ("address", ADDRESS_MESSAGES)):
        times = chat.recent.filter(**{column: sender[column]}).order_by("-created").values_list("created", flat=True)
        if sender[column] and (oldest := times[most - 1 : most].first()):
            seconds = ceil((oldest + RATE_PERIOD - now).total_seconds())
            raise Refused(f"That is a lot of messages. Please try again in {seconds} s.", 429, "rate_limit")
    chat.recent.create(**sender)


def _hashed(text: str) -> str:
    return salted_hmac("runs.chat.rate", text, algorithm="sha256").hexdigest()


def _count_run(chat: TeamChat) -> None:
    _reset_on_a_new_day(chat)
    today = used_today(chat)
    if today.is_used_up:
        raise Refused("This chat has reached its limit for today. Please come back tomorrow.", 429, "daily_budget")
    if today.cost + _cost_to_come(chat) >= chat.daily_cost:
        raise Refused("This chat is busy. Please try again in a moment.", 429, "busy")
    chat.runs += 1
    chat.save()


@dataclass(frozen=True)
class UsedToday:
    runs: int
    cost: float
    is_used_up: bool


def used_today(chat: TeamChat) -> UsedToday:
    runs, cost = (chat.runs, chat.cost) if chat.day == timezone.now().date() else (0, 0.0)
    return UsedToday(runs, cost, runs >= chat.daily_runs or cost >= chat.daily_cost)


def cost_today(chat_id: int) -> float:
    return TeamChat.objects.filter(id=chat_id, day=timezone.now().date()).values_list("cost", flat=True).first() or 0


def charge(chat_id: int, dollars: float) -> None:
    """In the transaction that stores the call."""
    if chat := TeamChat.objects.select_for_update(no_key=True).filter(id=chat_id).first():
        _reset_on_a_new_day(chat)
        chat.cost += dollars
        chat.save()


def _reset_on_a_new_day(chat: TeamChat) -> None:
    if chat.day != (today := timezone.now().date()):
        chat.day, chat.runs, chat.cost = today, 0, 0


def chat_that_pays(run: Run) -> TeamChat | None:
    """The chat whose daily budget each of the run's model calls must fit in."""
    is_limited = run.for_team and run.source in (FROM_THE_PAGE, FROM_A_CLIENT)
    return TeamChat.objects.filter(team=run.team_id).first() if is_limited else None


def budget_reached(spent: float, budget: float) -> str:
    return f"Guests have spent ${spent:,.2f} today, and the chat's daily budget is ${budget:,.2f}."


def _cost_to_come(chat: TeamChat) -> float:
    """The runs at work, each at what the latest runs came to, so that a burst cannot all start under the budget."""
    at_work = list(_runs_of(chat).filter(status__in=AT_WORK).order_by().values_list("cost", flat=True))
    latest = _runs_of(chat).exclude(ended=None).values_list("cost", flat=True)[:_RUNS_FOR_AN_ESTIMATE]
    costs = [cost or 0 for cost in latest] if at_work else []
    return sum(max(0, fmean(costs) - (cost or 0)) for cost in at_work) if costs else 0


def _runs_of(chat: TeamChat) -> RunQuerySet:
    return Run.objects.filter(team=chat.team_id, for_team=True, source__in=(FROM_THE_PAGE, FROM_A_CLIENT))
