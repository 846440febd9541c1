from django.urls import path

from runs.inspector import forking, remembered, starting, views, waiting

app_name = "inspector"

urlpatterns = [
    path("teams/<uuid:id>/run/", starting.run_team, name="start"),
    path("runs/<uuid:id>/", views.run_page, name="run"),
    path("runs/<uuid:id>/calls/<int:seq>/", views.model_call, name="call"),
    path("runs/<uuid:id>/output/", views.output, name="output"),
    path("runs/<uuid:id>/events/", views.event_list, name="events"),
    path("runs/<uuid:id>/events/<int:seq>/", views.event, name="event"),
    path("runs/<uuid:id>/fork/", forking.fork, name="fork"),
    path("runs/<uuid:id>/compare/", views.compare_runs, name="compare"),
    path("runs/<uuid:id>/export.<slug:suffix>", views.export, name="export"),
    path("needs-you/", waiting.needs_you, name="needs_you"),
    path("needs-you/count/", waiting.count, name="needs_you_count"),
    path("memory/", remembered.memory, name="memory"),
    path("memory/<int:id>/delete/", remembered.forget_fact, name="forget_fact"),
    path("memory/threads/<uuid:id>/delete/", remembered.forget_thread, name="forget_thread"),
    path("memory/teams/<uuid:id>/delete/", remembered.forget_team, name="forget_team"),
]
