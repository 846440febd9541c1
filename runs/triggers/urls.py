from django.urls import include, path

from runs.triggers import views

app_name = "triggers"

_of_a_team = [
    path("schedule/", views.add, {"kind": "schedule"}, name="add_schedule"),
    path("webhook/", views.add, {"kind": "webhook"}, name="add_webhook"),
    path("<uuid:id>/", views.edit, name="edit"),
    path("<uuid:id>/pause/", views.pause, {"paused": True}, name="pause"),
    path("<uuid:id>/resume/", views.pause, {"paused": False}, name="resume"),
    path("<uuid:id>/run/", views.run_now, name="run"),
    path("<uuid:id>/address/", views.replace_address, name="address"),
    path("<uuid:id>/delete/", views.delete, name="delete"),
]

urlpatterns = [
    path("teams/<uuid:team_id>/use/triggers/", include(_of_a_team)),
    path("triggers/times/", views.preview, name="times"),
]
