from django.urls import path

from runs.insights import views

app_name = "insights"

urlpatterns = [path("teams/<uuid:team_id>/insights/", views.insights, name="insights")]
