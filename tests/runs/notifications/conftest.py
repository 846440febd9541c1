import socket
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from tests.runs.guests.conftest import editor, make_team, model, team

__all__ = ["editor", "make_team", "model", "team"]


class MailServer(Controller):
    """Keeps what it is sent in `inbox`, or refuses it with `refusal`."""

    refusal = None

    def __init__(self):
        self.listener, self.inbox = socket.create_server(("127.0.0.1", 0)), []
        super().__init__(self, "127.0.0.1", self.listener.getsockname()[1], ready_timeout=60, server_hostname="mail")
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"mailto://{self.host}?from=studio@example.com&to=desk@example.com"

    def _create_server(self):
        return self.loop.create_server(self._factory_invoker, sock=self.listener)

    async def handle_DATA(self, server, session, envelope):
        if self.refusal:
            return self.refusal
        self.inbox.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@pytest.fixture
def mail():
    server = MailServer()
    server.start()
    yield server
    server.stop()


def work_off():
    """One attempt at each notification that is waiting, whenever it is due."""
    from swarmstudio.jobs import registry
    from swarmstudio.jobs.attempts import ClaimedJob
    from swarmstudio.jobs.models import Job

    for kind in sorted(name for name in registry.kinds() if name.startswith("notifications.")):  # announce comes first
        for job in Job.objects.filter(kind=kind).order_by("id"):
            job.attempts += 1
            job.save()
            ClaimedJob(job, registry.kinds()[kind]).run()
