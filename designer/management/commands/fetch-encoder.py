from typing import Any

from django.core.management.base import BaseCommand

from designer.encoder import actions, choice
from swarmstudio.encoders import built_in


class Command(BaseCommand):
    help = "Download the built-in encoder to this machine, and make it the studio's."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        encoder = choice.built_in()
        if not encoder.is_fetched:
            self.stdout.write(f"Fetching {built_in.MODEL} from Hugging Face, {built_in.DOWNLOAD_MEGABYTES} MB.")
        actions.fetch(None)
        self.stdout.write(f"The studio now uses the built-in encoder, in {encoder.files}.")
