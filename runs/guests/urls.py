from django.urls import include, path

from runs.guests import views

app_name = "guests"

use_patterns = [
    path("tokens/", views.make_token, name="make_token"),
    path("tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke_token"),
    path("secrets/", views.save_secret, name="save_secret"),
    path("secrets/<slug:name>/delete/", views.delete_secret, name="delete_secret"),
    path("guests/erase/", views.erase_guest, name="erase"),
]

urlpatterns = [path("teams/<uuid:team_id>/use/", include(use_patterns))]
