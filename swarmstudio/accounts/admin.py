"""Django's admin, held to the rules of the People page."""

from typing import Any

import axes.admin  # noqa: F401  (registers its models)
from axes.models import AccessFailureLog, AccessLog
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest

from swarmstudio.accounts import people

admin.site.site_header = admin.site.site_title = "Swarm Studio admin"
admin.site.index_title = "Stored data"

# The studio knows users and admins, so a group would change nothing; and it keeps neither log.
admin.site.unregister([Group, User, AccessLog, AccessFailureLog])


@admin.register(User)
class PersonAdmin(UserAdmin):  # type: ignore[type-arg]
    fieldsets = [(None, {"fields": ["username", "password", "is_active", "is_staff", "last_login", "date_joined"]})]
    list_display = ["username", "is_active", "is_staff", "last_login"]
    list_filter = ["is_active", "is_staff"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return people.everyone().order_by("username")

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        """Nobody changes their own rights, so that the studio always has an admin."""
        return ["last_login", "date_joined", *(["is_active", "is_staff"] if obj == request.user else [])]

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        """People are deactivated, which keeps their work and the record of it."""
        return False

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_superuser = obj.is_staff
        people.save(obj)
