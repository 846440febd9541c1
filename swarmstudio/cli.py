"""The `swarmstudio` command: Django's command line, with the database prepared first."""

import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "swarmstudio.settings"
    execute_from_command_line(sys.argv)
