"""Runs, events and reviews in Django's admin, to read only: every change goes through an action."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from runs.history import search
from runs.models import EventRow, Run
from runs.review.models import Review
from swarmstudio.accounts.models import AuditEntry


class ReadOnly(admin.ModelAdmin[Any]):
    show_full_result_count = False

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_view_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return request.user.is_staff

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False


@admin.register(Run)
class RunAdmin(ReadOnly):
    list_display = ["created", "title", "owner", "team", "status", "reason", "turns", "log"]
    list_display_links = ["created", "title"]
    list_filter = ["status", "dry_run", "created"]
    list_select_related = ["owner", "team"]
    search_fields = ["task"]
    readonly_fields = ["log"]

    def view_on_site(self, run: Run) -> str:
        return run.get_absolute_url()

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[QuerySet[Run], bool]:
        return search.matching(queryset, search_term), False

    def log(self, run: Run) -> str:
        return format_html('<a href="{}?run={}">Events</a>', reverse("admin:runs_eventrow_changelist"), run.id)


@admin.register(EventRow)
class EventAdmin(ReadOnly):
    list_display = ["seq", "type", "run_id", "start"]
    ordering = ["run_id", "seq"]

    def start(self, event: EventRow) -> str:
        return event.body[:160]


@admin.register(Review)
class ReviewAdmin(ReadOnly):
    list_display = ["updated", "reviewer", "verdict", "run", "turn"]
    list_filter = ["verdict"]
    list_select_related = ["reviewer", "run"]
    ordering = ["-id"]


@admin.register(AuditEntry)
class AuditAdmin(ReadOnly):
    list_display = ["at", "actor", "action", "run_id", "detail"]
    list_filter = ["action"]
