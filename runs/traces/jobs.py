from django.db import transaction
from django.utils import timezone

from runs.traces import limits, reader, readings, store
from runs.traces.models import Trace
from swarmstudio import bounded
from swarmstudio.jobs.registry import periodic


@periodic("traces.read", seconds=1)
def read_what_is_due() -> None:
    """Large traces that have grown, those that have gone quiet, and those whose request died before it read them."""
    now = timezone.now()
    due = Trace.objects.filter(due__lte=now)
    # Each user's turn comes in every round, however many traces another has waiting.
    for user_id in set(due.values_list("service__owner", flat=True).distinct()):
        with transaction.atomic():
            store.lock(user_id)
            traces = list(due.filter(service__owner=user_id).order_by("due")[: 4 * limits.TRACES_AT_A_TIME])
            Trace.objects.filter(id__in=[trace.id for trace in traces]).update(due=now + store.READING_TIME)
        bounded.work_for(user_id)
        readings.read(user_id, traces)


@periodic("traces.read_again", seconds=5)
def read_again_with_a_better_reader() -> None:
    older = Trace.objects.filter(reader__lt=reader.VERSION, due=None).values_list("id", flat=True)
    if ids := list(older[: 8 * limits.TRACES_AT_A_TIME]):
        Trace.objects.filter(id__in=ids, due=None).update(due=timezone.now())
