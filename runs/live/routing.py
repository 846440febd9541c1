"""Websocket routes. The consumer checks the login and the origin itself."""

from django.urls import re_path
from django.urls.converters import UUIDConverter

from runs.live.consumer import NoSuchSocket, RunConsumer

websocket_urlpatterns = [
    re_path(rf"^ws/runs/(?P<id>{UUIDConverter.regex})/?$", RunConsumer.as_asgi()),  # type: ignore[arg-type]
    re_path("", NoSuchSocket.as_asgi()),  # type: ignore[arg-type]
]
