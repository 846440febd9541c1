from django.urls import include, path

from runs.routing import views

app_name = "routing"

of_a_team = [
    path("", views.overview, name="overview"),
    path("corrections/<int:correction_id>/", views.change_correction, name="change_correction"),
    path("removed/<int:up_to>/dismiss/", views.dismiss_removed, name="dismiss_removed"),
    path("publish/", views.before_publishing, name="publish"),
    path("publish/<int:number>/", views.before_publishing, name="publish"),
    path("tests/", views.tests, name="tests"),
    path("tests/<uuid:test_id>/", views.test, name="test"),
    path("tests/<uuid:test_id>/stop/", views.stop_test, name="stop_test"),
]
urlpatterns = [
    path("teams/<uuid:team_id>/routes/", include(of_a_team)),
    path("runs/<uuid:run_id>/correction/", views.correction, name="correction"),
]
