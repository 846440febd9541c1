from django.urls import path

from runs.inspector.views import fork, memory, needs_you, run, start
from runs.store.files import MAX_REQUEST_BYTES
from swarmstudio.web import body_limits

app_name = "inspector"

urlpatterns = [
    path("teams/<uuid:id>/run/", start.run_team, name="start"),
    path("runs/<uuid:id>/", run.run_page, name="run"),
    path("runs/<uuid:id>/calls/<int:seq>/", run.model_call, name="call"),
    path("runs/<uuid:id>/output/", run.output, name="output"),
    path("runs/<uuid:id>/events/", run.event_list, name="events"),
    path("runs/<uuid:id>/events/<int:seq>/", run.event, name="event"),
    path("runs/<uuid:id>/fork/", fork.fork, name="fork"),
    path("runs/<uuid:id>/compare/", run.compare_runs, name="compare"),
    path("runs/<uuid:id>/export.<slug:suffix>", run.export, name="export"),
    path("needs-you/", needs_you.needs_you, name="needs_you"),
    path("needs-you/count/", needs_you.count, name="needs_you_count"),
    path("memory/", memory.memory, name="memory"),
    path("memory/<int:id>/delete/", memory.forget_fact, name="forget_fact"),
    path("memory/threads/<uuid:id>/delete/", memory.forget_thread, name="forget_thread"),
    path("memory/teams/<uuid:id>/delete/", memory.forget_team, name="forget_team"),
]

body_limits.allow("inspector:start", MAX_REQUEST_BYTES)
