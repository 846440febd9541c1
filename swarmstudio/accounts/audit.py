"""The record of who did what. Admins read it under Review."""

from uuid import UUID

from django.contrib.auth.models import User

from swarmstudio.accounts.models import AuditEntry

Action = AuditEntry.Action


def record(user: User | None, action: Action, detail: str = "", run_id: UUID | None = None) -> None:
    """With no user, the studio itself did it, or one of its commands. `detail` never holds a secret."""
    AuditEntry.objects.create(actor=user.username if user else "", action=action, detail=detail, run_id=run_id)
