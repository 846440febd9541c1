from django.urls import include, path

from runs.notifications import views

app_name = "notifications"

_of_a_team = [
    path("webhook/", views.add_webhook, name="add_webhook"),
    path("channel/", views.add_channel, name="add_channel"),
    path("<uuid:id>/test/", views.send_test, name="test"),
    path("<uuid:id>/remove/", views.remove, name="remove"),
    path("log/", views.log, name="log"),
    path("log/<uuid:id>/send/", views.send_again, name="send_again"),
]

urlpatterns = [
    path("teams/<uuid:team_id>/use/notifications/", include(_of_a_team)),
    path("channels/", views.channels, name="channels"),
    path("channels/<int:id>/", views.channels, name="channel"),
    path("channels/<int:id>/test/", views.try_channel, name="try_channel"),
    path("channels/<int:id>/delete/", views.delete_channel, name="delete_channel"),
]
