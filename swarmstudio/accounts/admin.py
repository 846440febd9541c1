import django.contrib.auth.admin  # noqa: F401  (registers Group)
from django.contrib import admin
from django.contrib.auth.models import Group

admin.site.site_header = admin.site.site_title = "Swarm Studio admin"
admin.site.index_title = "Stored data"

# The studio knows users and admins, so a group would change nothing.
admin.site.unregister(Group)
