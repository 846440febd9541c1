"""What a delivery says. It is made from the run's log at each attempt, so nothing of a deleted run is kept."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime

from django.conf import settings

from runs.inspector import approvals
from runs.models import Run
from runs.notifications.models import Delivery, RunEvent
from runs.representation import run_json
from runs.store import log, summary
from swarmstudio.engine.events import Json
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state.fold import fold
from swarmstudio.text import as_text, shorten

_EXCERPT = 400
_MOST_QUESTIONS = 3
# Chat services read <…> as a mention or a link with a label of its own, and @name as a mention.
_BRACKETS = str.maketrans("<>", "‹›")
_MENTION = re.compile(r"(?<![\w.])@(?=\w)")
_ENDINGS = {
    "completed": ("success", "a run has finished"),
    "failed": ("failure", "a run failed"),
    "cancelled": ("info", "a run was stopped"),
}


@dataclass(frozen=True)
class Notification:
    title: str
    body: str
    kind: str = "info"  # Apprise's: info, success, warning or failure


TEST = Notification("Swarm Studio: a test", "This channel works.")


def run_at(run: Run, seq: int) -> Run:
    """The run as it was when it began to wait at this event. It is not for saving."""
    state = fold(log.read(run.id, limit=seq, history=False))
    run.ended, run.findings, run.saved = None, [], {}
    for name, value in summary.columns(Graph(run.version.spec), state).items():
        setattr(run, name, value)
    return run


def for_webhook(delivery: Delivery) -> str:
    run = _run_of(delivery)
    data = run_json(run) if run else {"team": str(delivery.subscription.team_id)}
    timestamp = delivery.created.isoformat(timespec="microseconds")
    link = _studio(delivery) + (run or delivery.subscription.team).get_absolute_url()
    return json.dumps({"type": delivery.event, "timestamp": timestamp, "link": link, "data": data}, ensure_ascii=False)


def _studio(delivery: Delivery) -> str:
    return settings.PUBLIC_URL or delivery.subscription.studio


def for_channel(delivery: Delivery) -> Notification:
    team, studio = delivery.subscription.team, _studio(delivery)
    name = _quoted(" ".join(team.name.split()), 80)
    if delivery.event == Delivery.MISSED_SCHEDULE:
        body = f"Its owner can see why at {studio}{team.get_absolute_url()}use/#triggers"
        return Notification(f"{name}: a schedule could not start its run", body, "failure")
    if (run := _run_of(delivery)) is None:
        return TEST
    if delivery.event == RunEvent.WAITING:
        kind, what = "warning", "a run needs you"
        earlier = approvals.approved_calls(run)
        details = [
            _question(asked, earlier.get(asked.get("tool", ""), [])) for asked in for_staff(run)[:_MOST_QUESTIONS]
        ]
    else:
        kind, what = _ENDINGS[run.status]
        details = [_quoted(run.output if run.status == "completed" else run.message)]
    link = studio + run.get_absolute_url()
    body = "\n\n".join(filter(None, [f"Task: {_quoted(run.title)}", *details, link]))
    return Notification(f"{name}: {what}", body, kind)


def for_staff(run: Run) -> list[Json]:
    """The questions that the run waits on, less those that its guest answers."""
    return [asked for asked in run.pending if not (run.guest and asked["kind"] == "question")]


def _run_of(delivery: Delivery) -> Run | None:
    run = delivery.run
    return run_at(run, delivery.seq) if run and delivery.event == RunEvent.WAITING else run


def _question(asked: Json, earlier: list[approvals.ApprovedCall]) -> str:
    lines = [asked["prompt"], as_text(asked["arguments"] or None)]
    if earlier:
        lines.append(approvals.how_often(asked["tool"], earlier))
    if approvers := asked.get("approvers"):
        lines.append(f"For {', '.join(approvers)} to answer.")
    if deadline := asked.get("deadline"):
        lines.append(
            f"Refused if not approved by {datetime.fromisoformat(deadline).astimezone(UTC):%Y-%m-%d %H:%M} UTC."
        )
    return "\n".join(_quoted(line) for line in lines if line)


def _quoted(text: str, length: int = _EXCERPT) -> str:
    return _MENTION.sub("@\u200b", shorten(text, length).translate(_BRACKETS))
