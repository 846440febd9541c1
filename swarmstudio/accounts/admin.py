"""Django's admin, held to the rules of the People page."""

from typing import Any, cast

import axes.admin  # noqa: F401  (registers its models)
from axes.models import AccessFailureLog, AccessLog
from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import AdminUserCreationForm, UserChangeForm
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from swarmstudio.accounts import audit, people
from swarmstudio.accounts.forms import UniqueUsername
from swarmstudio.text import counted
from swarmstudio.web.forms import EditForm

admin.site.site_header = admin.site.site_title = "Swarm Studio admin"
admin.site.index_title = "Stored data"

# The studio knows users and admins, so a group would change nothing; and it keeps neither log.
admin.site.unregister([Group, User, AccessLog, AccessFailureLog])


class PersonForm(EditForm, UniqueUsername, UserChangeForm[User]):
    def _is_stored(self, name: str) -> bool:
        return name != "password"


class NewPersonForm(UniqueUsername, AdminUserCreationForm[User]):
    pass


@admin.register(User)
class PersonAdmin(UserAdmin):  # type: ignore[type-arg]
    form = PersonForm
    add_form = NewPersonForm
    fieldsets = [
        (None, {"fields": ["username", "email", "password", "is_active", "is_staff", "last_login", "date_joined"]})
    ]
    list_display = ["username", "is_active", "is_staff", "last_login"]
    list_filter = ["is_active", "is_staff"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return people.everyone().order_by("username")

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        """Nobody changes their own rights, so that the studio always has an admin."""
        rights = ["is_active", "is_staff"] if obj == request.user else []
        if obj and not rights and people.provider_decides_admin(obj):
            rights = ["is_staff"]
        return ["last_login", "date_joined", *rights]

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        """People are deactivated, which keeps their work and the record of it."""
        return False

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_superuser = obj.is_staff
        people.save(obj, by=cast(User, request.user))

    def user_change_password(self, request: HttpRequest, id: str, form_url: str = "") -> HttpResponse:
        response = super().user_change_password(request, id, form_url)
        if request.method == "POST" and response.status_code == 302 and (person := self.get_object(request, id)):
            audit.record(cast(User, request.user), audit.Action.PASSWORD, str(person))
            if count := person.tokens.count():
                messages.warning(
                    request, f"{person} keeps {counted(count, 'API token')}. Deactivating them ends those."
                )
        return response
