import pytest
from asgiref.testing import ApplicationCommunicator
from channels.generic.websocket import AsyncWebsocketConsumer

from swarmstudio.accounts import sockets, tokens
from swarmstudio.accounts.models import Token

pytestmark = pytest.mark.django_db(transaction=True)


class Greeter(AsyncWebsocketConsumer):
    async def connect(self):
        await self.accept()
        await self.send(self.scope["user"].username)


@pytest.fixture
def credentials(client, owner):
    client.force_login(owner)
    return {
        "cookie": f"swarmstudio_session={client.session.session_key}",
        "authorization": f"Bearer {tokens.issue(owner, 'Script')}",
    }


async def connect(**headers):
    pairs = [(name.encode(), value.encode()) for name, value in {"host": "localhost:8000", **headers}.items()]
    socket = ApplicationCommunicator(sockets.SocketLogin(Greeter.as_asgi()), {"type": "websocket", "headers": pairs})
    await socket.send_input({"type": "websocket.connect"})
    accepted = (await socket.receive_output(30))["type"] == "websocket.accept"
    return socket, (await socket.receive_output(30))["text"] if accepted else None


@pytest.mark.parametrize(
    ("credential", "origin", "greeted"),
    [
        ("cookie", "http://localhost:8000", "owner"),
        ("cookie", "http://localhost:9000", None),
        ("cookie", "https://example.com", None),
        ("cookie", "null", None),
        ("cookie", "", None),
        ("cookie", None, None),
        ("authorization", None, "owner"),
        ("authorization", "https://example.com", None),
    ],
)
async def test_who_gets_in(credentials, credential, origin, greeted):
    socket, name = await connect(
        **{credential: credentials[credential]}, **({} if origin is None else {"origin": origin})
    )
    socket.stop(exceptions=False)
    assert name == greeted


@pytest.mark.parametrize("headers", [{}, {"origin": "http://localhost:8000"}, {"authorization": "Bearer wrong"}])
async def test_nobody_is_refused(headers):
    _, name = await connect(**headers)
    assert name is None


async def test_the_public_address_is_our_origin_behind_a_proxy(credentials, settings):
    settings.PUBLIC_URL = "https://studio.example.com"
    socket, name = await connect(cookie=credentials["cookie"], origin="https://studio.example.com")
    socket.stop(exceptions=False)
    assert name == "owner"


async def test_an_open_socket_closes_when_its_token_is_revoked(credentials, monkeypatch):
    monkeypatch.setattr(sockets, "RECHECK_SECONDS", 0.01)
    socket, _ = await connect(authorization=credentials["authorization"])
    await Token.objects.all().adelete()
    assert await socket.receive_output(30) == {"type": "websocket.close", "code": sockets.LOGIN_ENDED}
    socket.stop(exceptions=False)
