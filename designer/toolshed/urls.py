from django.urls import path

from designer.toolshed import staff_views, views

app_name = "toolshed"

urlpatterns = [
    path("secrets/", views.secrets, name="secrets"),
    path("secrets/<int:secret_id>/delete/", views.delete_secret, name="delete_secret"),
    path("consent/<int:version_id>/", views.ask_consent, name="consent"),
    path("consent/<uuid:team_id>/withdraw/", views.withdraw_consent, name="withdraw_consent"),
    path("mcp-servers/", staff_views.servers, name="servers"),
    path("mcp-servers/new/", staff_views.edit_server, name="new_server"),
    path("mcp-servers/<int:server_id>/", staff_views.edit_server, name="edit_server"),
    path("mcp-servers/<int:server_id>/test/", staff_views.probe_server, name="probe_server"),
    path("mcp-servers/<int:server_id>/delete/", staff_views.delete_server, name="delete_server"),
    path("allowed-hosts/", staff_views.hosts, name="hosts"),
    path("allowed-hosts/<int:host_id>/delete/", staff_views.delete_host, name="delete_host"),
]
