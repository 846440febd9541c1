"""The `swarmstudio` command: Django's command line, with the database prepared first."""

import gc
import os
import sys
from importlib.metadata import version

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class

from swarmstudio import bounded
from swarmstudio.environment import BadVariable
from swarmstudio.errors import Refused

_HELP = {"-h", "--help"}
_WITHOUT_DATABASE = {"check", "collectstatic", "diffsettings", "findstatic", "makemigrations", "push", "showmigrations"}
_OUR_PACKAGES = ("swarmstudio", "designer", "runs")


def main() -> None:
    # A collection stops every run, and at Python's default of 700 they also take a tenth of a start.
    gc.set_threshold(50_000)
    bounded.raise_file_limit()
    os.environ["DJANGO_SETTINGS_MODULE"] = "swarmstudio.settings"
    try:
        _dispatch(sys.argv[1:])
    except (BadVariable, ImproperlyConfigured, Refused) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def _dispatch(arguments: list[str]) -> None:
    if arguments in (["--version"], ["version"]):
        print(version("swarmstudio"))
        return
    django.setup()
    if len(arguments) == 1 and arguments[0] in _HELP:
        print(_overview())
        return
    if not arguments or arguments[0].startswith("-"):
        arguments = ["start", *arguments]
    if arguments[0] in get_commands().keys() - _WITHOUT_DATABASE and _HELP.isdisjoint(arguments):
        from swarmstudio.database import prepare  # Its models can be imported only after the setup.

        prepare.prepare(needs_key=arguments[0] != "resetkey")
    execute_from_command_line(["swarmstudio", *arguments])


def _overview() -> str:
    ours = sorted((name, app) for name, app in get_commands().items() if app.partition(".")[0] in _OUR_PACKAGES)
    lines = [f"  {name:<15}{load_command_class(app, name).help}" for name, app in ours if name != "createsuperuser"]
    footer = "`swarmstudio COMMAND --help` explains one. `swarmstudio help` also lists Django's own commands."
    return "\n".join(["Usage: swarmstudio [COMMAND]", "", *lines, "", footer])
