from django.urls import path

from designer.importers import views

app_name = "importers"
urlpatterns = [
    path("teams/import/", views.choose, name="import"),
    path("teams/import/save/", views.save, name="save"),
]
