"""Every part brings its own routes."""

from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView, TemplateView

from swarmstudio.web.health import healthz

handler400 = "swarmstudio.web.middleware.bad_request"
handler500 = "swarmstudio.web.middleware.server_error"

urlpatterns = [
    path("", include("swarmstudio.accounts.urls")),
    path("", include("swarmstudio.sign_on.urls")),
    path("", include("designer.urls")),
    path("", include("designer.connections.urls")),
    path("", include("designer.documents.urls")),
    path("", include("designer.encoder.urls")),
    path("", include("designer.toolshed.urls")),
    path("", include("designer.importers.urls")),
    path("", include("runs.inspector.urls")),
    path("", include("runs.review.urls")),
    path("", include("runs.evals.urls")),
    path("", include("runs.guests.urls")),
    path("", include("runs.chat.urls")),
    path("", include("runs.routing.urls")),
    path("", include("runs.proposals.urls")),
    path("", include("runs.insights.urls")),
    path("", include("runs.triggers.urls")),
    path("", include("runs.notifications.urls")),
    path("", include("runs.traces.urls")),
    path("", include("runs.api.urls")),
    path("healthz", healthz, name="healthz"),
    path("help/", TemplateView.as_view(template_name="help.html"), name="help"),
    path("admin/", admin.site.urls),
    path("", RedirectView.as_view(url="/teams/"), name="home"),
]
