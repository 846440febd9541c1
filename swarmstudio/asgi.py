"""The ASGI application: Django for HTTP, Channels for websockets."""

import os

from channels.routing import ProtocolTypeRouter
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "swarmstudio.settings")

application = ProtocolTypeRouter({"http": get_asgi_application()})
