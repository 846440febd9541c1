from django.urls import include, path

from runs.chat import setup_views, views
from runs.store.files import MAX_REQUEST_BYTES
from swarmstudio.web import body_limits

app_name = "chat"

guest_patterns = [
    path("", views.page, name="page"),
    path("bubble.js", views.bubble, name="bubble"),
    path("guest", views.new_guest, name="guest"),
    path("conversation", views.conversation, name="conversation"),
    path("messages", views.send, name="send"),
    path("file", views.download, name="file"),
    path("thumb", views.thumb, name="thumb"),
    path("stop", views.stop, name="stop"),
]

urlpatterns = [
    path("chat/<slug:key>/", include(guest_patterns)),
    path("teams/<uuid:team_id>/use/chat/", setup_views.save, name="save"),
    path("teams/<uuid:team_id>/use/chat/switch/", setup_views.switch, name="switch"),
]

body_limits.allow("chat:send", MAX_REQUEST_BYTES)
