from django.urls import path

from runs.traces import endpoint, limits, views
from swarmstudio.web import body_limits

app_name = "traces"

urlpatterns = [
    path("v1/traces", endpoint.export, name="export"),
    path("traces/", views.set_up, name="set_up"),
    path("teams/<uuid:id>/observed/", views.observed_team, name="team"),
    path("teams/<uuid:id>/observed/make-team/", views.make_team, name="make_team"),
]

body_limits.allow("traces:export", limits.REQUEST_BYTES)
