"""Writing down who reviewed, stopped or deleted what."""

from django.contrib.auth.models import User

from runs.models import AuditEntry, Run


def record(user: User | None, action: AuditEntry.Action, run: Run | None = None, detail: str = "") -> None:
    whose = f"{run.owner.username}’s run of {run.team.name}" if run else ""
    AuditEntry.objects.create(
        actor=user.username if user else "",
        action=action,
        run_id=run.id if run else None,
        detail=": ".join(filter(None, [whose, detail])),
    )
