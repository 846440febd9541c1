from django.dispatch import Signal

# Sent inside the transaction that makes a team, with `team` and `template` (the gallery's Template, or None).
team_created = Signal()
