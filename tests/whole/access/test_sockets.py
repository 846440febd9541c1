"""The socket's line of the table. tests/runs/test_consumer.py has other origins, and tokens that are revoked."""

from contextlib import ExitStack

from django.contrib.auth.models import User
from websockets.exceptions import InvalidStatus

from runs.live.routing import websocket_urlpatterns
from swarmstudio.accounts import people
from tests.runs.test_consumer import close_code
from tests.runs.viewing import socket
from tests.whole.access.walking import PEOPLE


def ways_in(world, studio, who):
    """As a program, and as the run's page."""
    cookie = {"Cookie": "{name}={value}".format(**studio.session(world.users[who]))} if who in world.users else {}
    yield {"token": world.tokens.get(who)}
    yield {"token": None, "query": "?view=1", "headers": cookie, "origin": studio.url}


def test_a_socket_is_for_the_runs_owner_and_staff_until_they_lose_access(world, studio):
    routes = [route.callback.consumer_class.__name__ for route in websocket_urlpatterns]
    assert routes == ["RunConsumer", "NoSuchSocket"], "Walk the new socket here."
    with ExitStack() as stack:
        opened = {who: [] for who in PEOPLE}
        for who in PEOPLE:
            for way in ways_in(world, studio, who):
                try:
                    opened[who].append(stack.enter_context(socket(studio, world.ids["waiting"], **way)))
                except InvalidStatus as refusal:
                    assert refusal.response.status_code == 403
        assert [len(opened[who]) for who in PEOPLE] == [0, 0, 0, 0, 2, 2]
        assert all("runword" in connection.recv(60) for connection in (*opened["owner"], *opened["staff"]))

        people.set_admin(world.users["staff"], False, by=world.users["colleague"])
        assert [close_code(connection) for connection in opened["staff"]] == [4403, 4403]
        # Straight in the database: deactivating them properly would also end the run, and so the socket.
        User.objects.filter(username="owner").update(is_active=False)
        assert [close_code(connection) for connection in opened["owner"]] == [4403, 4403]
