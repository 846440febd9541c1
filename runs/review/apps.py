from django.apps import AppConfig
from django.db.models.signals import post_migrate


class ReviewConfig(AppConfig):
    name = "runs.review"

    def ready(self) -> None:
        from runs.history import search

        post_migrate.connect(search.build_index, sender=self)
