from django.apps import AppConfig
from django.db.models.signals import post_delete


class ContentConfig(AppConfig):
    name = "swarmstudio.content"

    def ready(self) -> None:
        from swarmstudio.content import store

        for holder in store.holders():
            post_delete.connect(store.release, sender=holder)
