from typing import Any

from django import forms

from runs.notifications.models import NAME_LENGTH, URL_LENGTH, Channel, RunEvent
from swarmstudio.web.forms import EditForm


class EventsForm(forms.Form):
    events = forms.MultipleChoiceField(
        label="When a run",
        choices=RunEvent.choices,
        initial=[RunEvent.WAITING, RunEvent.FAILED],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one."},
    )


class WebhookForm(EventsForm):
    prefix = "webhook"
    field_order = ["url"]

    url = forms.CharField(
        label="URL",
        max_length=URL_LENGTH,
        help_text="It gets a signed POST with the run’s JSON. A private address needs an admin to allow its host.",
        widget=forms.URLInput({"placeholder": "https://example.com/hooks/runs"}),
    )


class ChannelChoiceForm(EventsForm):
    prefix = "tell"
    field_order = ["channel"]

    channel = forms.ModelChoiceField(
        Channel.objects.all(),
        empty_label=None,
        help_text="Its readers see the start of the run’s task, and of its question, error or output.",
    )


class ChannelForm(EditForm, forms.Form):
    name = forms.CharField(
        max_length=NAME_LENGTH, help_text="What teams’ owners choose it by, such as “Support’s Slack”."
    )
    url = forms.CharField(
        label="Apprise URL",
        max_length=URL_LENGTH,
        help_text="It is stored encrypted, and not shown again.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    def __init__(self, channel: Channel, data: Any = None) -> None:
        super().__init__(data, initial={"name": channel.name})
        if channel.sealed:
            self.fields["url"].required = False
            self.fields["url"].help_text = "Leave it empty to keep the stored one."
