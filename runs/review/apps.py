from django.apps import AppConfig
from django.db.models.signals import post_migrate

from runs import signals


class ReviewConfig(AppConfig):
    name = "runs.review"

    def ready(self) -> None:
        from runs.history import search
        from runs.review import audit, upkeep

        post_migrate.connect(search.build_index, sender=self)
        signals.run_stopped.connect(audit.note_stop)
        signals.run_deleting.connect(audit.note_deletion)
        signals.swept.connect(upkeep.on_sweep)
