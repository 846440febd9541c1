from django.urls import path

from runs.proposals import views

app_name = "proposals"

urlpatterns = [
    path("teams/<uuid:team_id>/proposal/", views.proposal, name="proposal"),
    path("teams/<uuid:team_id>/proposal/<uuid:proposal_id>/close/", views.close, name="close"),
]
