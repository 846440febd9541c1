from django.apps import AppConfig
from django.db.models.signals import post_save


class AccountsConfig(AppConfig):
    name = "swarmstudio.accounts"

    def ready(self) -> None:
        from django.contrib.auth.models import User

        from swarmstudio.accounts.people import follow_change

        post_save.connect(follow_change, sender=User)
