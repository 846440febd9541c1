from django.apps import AppConfig
from django.db.models.signals import post_save


class ToolshedConfig(AppConfig):
    name = "designer.toolshed"
    verbose_name = "Secrets, MCP servers and allowed hosts"

    def ready(self) -> None:
        from designer.toolshed.consent import note_editor

        post_save.connect(note_editor, sender="designer.Share")
