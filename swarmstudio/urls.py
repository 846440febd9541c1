"""Every part brings its own routes."""

from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

urlpatterns = [
    path("", include("swarmstudio.accounts.urls")),
    path("admin/", admin.site.urls),
    path("", RedirectView.as_view(url="/teams/"), name="home"),
]
