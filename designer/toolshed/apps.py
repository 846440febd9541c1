from django.apps import AppConfig


class ToolshedConfig(AppConfig):
    name = "designer.toolshed"
    verbose_name = "Secrets, MCP servers and allowed hosts"
