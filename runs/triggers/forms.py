from typing import Any

from django import forms

from runs.triggers import cron
from runs.triggers.models import CRON_LENGTH, NAME_LENGTH, Trigger
from swarmstudio.errors import Refused
from swarmstudio.web.forms import EditForm

_INPUT = "input:"
_FIELD_OF_REFUSAL = {"bad_cron": "cron", "bad_timezone": "timezone", "empty_task": "task"}
_WEBHOOK_TASK = (
    "Leave it empty and the body is the task. Here and in an input, {body} is the whole body, "
    "and {body.issue.title} a field of its JSON or form."
)


class TriggerForm(EditForm, forms.Form):
    """For a new trigger too: give it one that is not saved."""

    name = forms.CharField(label="Name (optional)", max_length=NAME_LENGTH, required=False)
    cron = forms.CharField(
        label="When",
        max_length=CRON_LENGTH,
        help_text="A cron expression: minute, hour, day of the month, month and day of the week.",
        widget=forms.TextInput({"class": "mono", "placeholder": "0 9 * * mon-fri", "autocomplete": "off"}),
    )
    timezone = forms.ChoiceField(label="Time zone", choices=lambda: [(zone, zone) for zone in cron.zones()])
    task = forms.CharField(widget=forms.Textarea({"rows": 3, "dir": "auto"}))

    def __init__(self, trigger: Trigger, data: Any = None) -> None:
        stored = {
            "name": trigger.name,
            "cron": trigger.cron,
            "timezone": trigger.timezone or "UTC",
            "task": trigger.task,
        }
        stored |= {_INPUT + name: value for name, value in trigger.inputs.items()}
        super().__init__(data, initial=stored, auto_id=f"{trigger.kind}-%s")
        self.trigger = trigger
        if not trigger.is_schedule:
            del self.fields["cron"], self.fields["timezone"]
            self.fields["task"].required, self.fields["task"].label = False, "Task (optional)"
            self.fields["task"].help_text = _WEBHOOK_TASK
        unset = "" if trigger.is_schedule else "Leave it empty to take the body’s field of this name."
        for name, ask in (dict.fromkeys(trigger.inputs, "") | trigger.team.published_inputs).items():
            box = forms.Textarea({"rows": 1, "dir": "auto", "placeholder": ask})
            self.fields[_INPUT + name] = forms.CharField(
                label=f"Input: {name}", required=False, help_text=unset, widget=box
            )

    @property
    def values(self) -> dict[str, Any]:
        typed = {name: value.replace("\r\n", "\n") for name, value in self.cleaned_data.items()}
        inputs = {name.removeprefix(_INPUT): value for name, value in typed.items() if name.startswith(_INPUT)}
        return {name: value for name, value in typed.items() if not name.startswith(_INPUT)} | {"inputs": inputs}

    def refuse(self, refusal: Refused) -> None:
        self.add_error(_FIELD_OF_REFUSAL.get(refusal.code), refusal.message)
