"""The ASGI application: Django for HTTP, Channels for websockets."""

import os

import django
from channels.routing import ProtocolTypeRouter, URLRouter

from swarmstudio.web.admission import in_turn
from swarmstudio.web.handler import Handler

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "swarmstudio.settings")

django.setup(set_prefix=False)
pages = Handler()

from runs.live.routing import websocket_urlpatterns  # noqa: E402  Its models can be imported only after the setup above.

sockets = URLRouter(websocket_urlpatterns)  # type: ignore[arg-type]
application = ProtocolTypeRouter({"http": in_turn(pages), "websocket": sockets})
