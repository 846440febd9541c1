from django.apps import AppConfig
from django.db.models.signals import post_save


class RunsConfig(AppConfig):
    name = "runs"

    def ready(self) -> None:
        from runs.actions import stop_if_deactivated

        post_save.connect(stop_if_deactivated, sender="auth.User")
