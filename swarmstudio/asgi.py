"""The ASGI application: Django for HTTP, Channels for websockets."""

import os

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application

from swarmstudio.web.admission import in_turn

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "swarmstudio.settings")

pages = get_asgi_application()

from runs.live.routing import websocket_urlpatterns  # noqa: E402  Its models can be imported only after the setup above.

sockets = URLRouter(websocket_urlpatterns)  # type: ignore[arg-type]
application = ProtocolTypeRouter({"http": in_turn(pages), "websocket": sockets})
