from django.urls import path

from designer.toolshed import admin_views, oauth_views, views

app_name = "toolshed"

urlpatterns = [
    path("secrets/", views.secrets, name="secrets"),
    path("secrets/<int:secret_id>/delete/", views.delete_secret, name="delete_secret"),
    path("consent/<int:version_id>/", views.ask_consent, name="consent"),
    path("consent/<uuid:team_id>/withdraw/", views.withdraw_consent, name="withdraw_consent"),
    path("mcp-servers/", admin_views.servers, name="servers"),
    path("mcp-servers/new/", admin_views.edit_server, name="new_server"),
    path("mcp-servers/<int:server_id>/", admin_views.edit_server, name="edit_server"),
    path("mcp-servers/<int:server_id>/test/", admin_views.probe_server, name="probe_server"),
    path("mcp-servers/<int:server_id>/delete/", admin_views.delete_server, name="delete_server"),
    path("mcp-servers/<int:server_id>/connect/", oauth_views.connect, name="connect_server"),
    path("mcp-servers/<int:server_id>/oauth/<slug:issuer>/", oauth_views.callback, name="oauth_callback"),
    path("mcp-servers/<int:server_id>/disconnect/", oauth_views.disconnect, name="disconnect_server"),
    path("allowed-hosts/", admin_views.hosts, name="hosts"),
    path("allowed-hosts/<int:host_id>/delete/", admin_views.delete_host, name="delete_host"),
]
