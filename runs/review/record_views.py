"""The record of who did what, and the retention period."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from runs.history.paging import page_of
from runs.models import Run
from runs.review import actions
from runs.review.forms import RetentionForm
from swarmstudio.accounts.access import UserRequest, admin_only
from swarmstudio.accounts.models import AuditEntry


@admin_only
@require_safe
def record(request: UserRequest) -> HttpResponse:
    entries = AuditEntry.objects.all()
    action = request.GET.get("action")
    page = page_of(request, entries.filter(action=action) if action in AuditEntry.Action.values else entries)
    kept = Run.objects.filter(id__in=[entry.run_id for entry in page.items]).values_list("id", flat=True)
    context = {"page": page, "kept": set(kept), "actions": AuditEntry.Action.choices, "action": action}
    return render(request, "review/record.html", context)


@admin_only
def retention(request: UserRequest) -> HttpResponse:
    days = actions.retention_days()
    form = RetentionForm(request.POST if request.method == "POST" else None, initial={"days": days})
    context: dict[str, object] = {"form": form, "days": days}
    if not form.is_valid():
        return render(request, "review/retention.html", context)
    wanted = form.cleaned_data["days"]
    doomed = actions.older_than(wanted).count() if wanted else 0
    if doomed and request.POST.get("confirmed") != str(wanted):
        return render(request, "review/retention.html", context | {"doomed": doomed, "wanted": wanted})
    actions.set_retention(request.user, wanted)
    messages.success(request, "The retention period is saved.")
    return redirect("review:retention")
