import asyncio
import os
import signal
import threading
import webbrowser
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connection

from runs import live, worker
from swarmstudio.accounts import links, people

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_LAST_SECONDS = 1.5


class Command(BaseCommand):
    help = "Start the studio. This is what `swarmstudio` does with no command."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.epilog = "SWARMSTUDIO_DATA sets the data folder. docs/deploying.md has the other settings."
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
        parser.add_argument("--port", type=int, default=8000, help="the port to listen on (default: 8000)")
        parser.add_argument("--no-browser", action="store_true", help="do not open a browser")

    def handle(self, *args: Any, host: str, port: int, no_browser: bool, **options: Any) -> None:
        from swarmstudio.web.server import serve

        if not host or not 0 <= port <= 65535:
            raise CommandError("--host needs an address, and --port a number up to 65535.", returncode=2)

        def ready(loop: asyncio.AbstractEventLoop, bound_port: int) -> None:
            first_page = self._announce(host, bound_port)
            connection.close()
            live.attach(loop)
            if not settings.REDIS_URL:
                worker.start_embedded()
            if not no_browser:
                threading.Thread(target=webbrowser.open, args=[first_page], daemon=True).start()

        # A shell starts background jobs with SIGINT ignored, and Twisted would leave it so.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        serve(host, port, ready)
        worker.stop()
        _exit_soon()

    def _announce(self, host: str, port: int) -> str:
        address = settings.PUBLIC_URL or f"http://{'[::1]' if host == '::1' else '127.0.0.1'}:{port}"
        lines = [f"Swarm Studio is at {address}/ (Ctrl-C stops it). Its data is in {settings.DATA_DIR}."]
        if host not in _LOOPBACK and not settings.PUBLIC_URL:
            lines.append("It answers only under localhost until SWARMSTUDIO_URL is set to its public address.")
        first_page = f"{address}/"
        if links.first_admin_needs_one():
            first_page = address + links.for_first_admin()
            lines.append(f"Make the first admin with this link, which works once:\n\n    {first_page}\n")
        elif settings.SIGN_ON and not settings.SIGN_ON.decides_admins and people.no_admin_can_log_in():
            lines.append("No admin can log in. Name one in SWARMSTUDIO_OIDC_ADMINS or SWARMSTUDIO_OIDC_ADMIN_GROUPS.")
        self.stdout.write("\n".join(lines))
        self.stdout.flush()
        return first_page


def _exit_soon() -> None:
    """Python waits at exit for threads that may be deep in a request. All that matters is already stored."""
    deadline = threading.Timer(_LAST_SECONDS, os._exit, [0])
    deadline.daemon = True
    deadline.start()
