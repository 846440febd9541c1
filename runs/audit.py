"""Writing down who reviewed, stopped or deleted what."""

from django.contrib.auth.models import User

from runs.models import Run
from swarmstudio.accounts import audit
from swarmstudio.accounts.models import AuditEntry


def record(user: User | None, action: AuditEntry.Action, run: Run | None = None, detail: str = "") -> None:
    whose = f"{'the team' if run.for_team else run.owner.username}’s run of {run.team.name}" if run else ""
    audit.record(user, action, ": ".join(filter(None, [whose, detail])), run.id if run else None)
