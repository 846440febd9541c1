"""Whether a person's answer is the one that the run acts on."""

from runs.models import Order, Run
from runs.store import log, orders
from swarmstudio.engine.events import Answered
from swarmstudio.text import shorten, storable


def why_dropped(run: Run, sent: Answered) -> str | None:
    """Ask after the answer was given. None if it stands, or the same one came before it."""
    # A worker moves an answer from the orders to the log, so they are read in that order.
    waiting = {row.question: row.body for row in orders.for_run(run.id)}
    logged = (event for event in log.select(run.id, type="answered") if isinstance(event, Answered))
    standing = next((answer for answer in logged if answer.id == sent.id), None)
    if standing is None and sent.id in waiting and Order.STOP not in waiting:
        standing = Answered.model_validate_json(waiting[sent.id])
    if standing is None:
        stopped = run.status == "cancelled" or Order.STOP in waiting
        return f"Your answer was not used: the run {'was stopped' if stopped else 'had stopped waiting for it'}."
    if _is_same(standing, sent):
        return None
    return f"Your answer was not used: this was already {_in_words(standing)}."


def _is_same(standing: Answered, sent: Answered) -> bool:
    if standing.approve is None:
        return standing.text.strip().casefold() == storable(sent.text).strip().casefold()
    return standing.approve == sent.approve and (not sent.approve or standing.arguments == sent.arguments)


def _in_words(answer: Answered) -> str:
    by = f" by {answer.by}" if answer.by else ""
    if answer.approve is None:
        return f"answered{by} with “{shorten(answer.text, 200)}”"
    if not answer.approve:
        return "refused, because its deadline had passed" if answer.expired else f"refused{by}"
    return f"approved{by}" if answer.arguments is None else f"approved{by}, with changed arguments"
