from typing import Any

from django import template
from django.core.paginator import Paginator

from designer.models import Team
from runs.notifications import actions
from runs.notifications.forms import ChannelChoiceForm, WebhookForm
from runs.notifications.models import Channel, Delivery, RunEvent
from swarmstudio.accounts.access import UserRequest

register = template.Library()

_DELIVERIES_A_PAGE = 10


@register.simple_tag
def notifications_section(
    team: Team, webhook_form: WebhookForm | None, channel_form: ChannelChoiceForm | None
) -> dict[str, Any]:
    subscriptions = team.subscriptions.select_related("channel")
    return {
        "rows": [(each, [RunEvent(event).label for event in each.events]) for each in subscriptions],
        "webhook_form": webhook_form or WebhookForm(),
        "channel_form": channel_form or ChannelChoiceForm(),
        "has_channels": Channel.objects.exists(),
    }


@register.simple_tag
def delivery_log(request: UserRequest, team: Team) -> dict[str, Any]:
    deliveries = actions.deliveries_of(team, request.user).select_related("subscription__channel")
    undelivered = deliveries.exclude(status=Delivery.Status.DELIVERED)
    is_filtered = bool(request.GET.get("undelivered"))
    pages = Paginator(undelivered if is_filtered else deliveries, _DELIVERIES_A_PAGE)
    page = pages.get_page(request.GET.get("log_page"))
    return {
        "page": page,
        "rows": [(sent, actions.problem_for(request.user, sent)) for sent in page],
        "undelivered": undelivered.count(),
        "is_filtered": is_filtered,
        "is_changing": any(sent.status == Delivery.Status.PENDING for sent in page),
    }
