from importlib import import_module

from django.apps import AppConfig


class EvalsConfig(AppConfig):
    name = "runs.evals"

    def ready(self) -> None:
        import_module("runs.evals.receivers")
