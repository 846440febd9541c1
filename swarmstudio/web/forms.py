"""What forms share: how they are laid out, and how one that edits stored values treats a page that is out of date."""

from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting
from django.http import QueryDict

from swarmstudio.text import shorten

# For a field whose text is a name or an address, which a browser must leave as it is typed.
LITERAL = {"autocomplete": "off", "spellcheck": "false", "autocapitalize": "off", "class": "mono"}


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


class EditForm(forms.BaseForm):
    """For a form that edits stored values, which it is given as `initial` on a POST too. List it first as a base.

    The page sends back the values that it was drawn with. A field that the person left alone takes the value that is
    stored now, and `changed_data` names only what they changed. If someone else has changed the same field, the form
    is refused once, and says what is stored.
    """

    def __getitem__(self, name: str) -> forms.BoundField:
        bound = super().__getitem__(name)
        bound.field.show_hidden_initial = self._is_stored(name)
        return bound

    def _is_stored(self, name: str) -> bool:
        """False for a write-only field, such as a key. Override it for other fields that show nothing stored."""
        return not isinstance(self.fields[name].widget, forms.PasswordInput | forms.FileInput)

    def full_clean(self) -> None:
        conflicts = self._catch_up() if self.is_bound else []
        super().full_clean()
        for bound in conflicts:
            stored = f"set this to “{_in_words(bound.initial)}”" if _in_words(bound.initial) else "cleared this"
            self.add_error(bound.name, f"Someone {stored} after you opened the page. Save again to replace that.")

    def _catch_up(self) -> list[forms.BoundField]:
        """Rewrites the data as if the page had been drawn just now. Gives the fields that both people changed."""
        if not isinstance(self.data, QueryDict):
            return []
        data, conflicts = self.data.copy(), []
        stored = [bound for bound in self if bound.field.show_hidden_initial]
        has_baseline = any(bound.html_initial_name in data for bound in stored)
        for bound in stored:
            now = _as_sent(bound.field.prepare_value(bound.initial))
            if has_baseline and self._was_changed_by_others(bound):
                if not bound._has_changed():  # type: ignore[attr-defined]
                    data.setlist(bound.html_name, now)
                elif _differs(bound, bound.data):
                    conflicts.append(bound)
            data.setlist(bound.html_initial_name, now)
        self.data = data
        return conflicts

    def _was_changed_by_others(self, bound: forms.BoundField) -> bool:
        seen = bound.field.hidden_widget().value_from_datadict(self.data, self.files, bound.html_initial_name)
        return _differs(bound, seen)


def _differs(bound: forms.BoundField, sent: Any) -> bool:
    """Whether a value from the page is not the stored one. Browsers rewrite line ends."""
    if isinstance(bound.initial, str) and isinstance(sent, str):
        return bound.initial.strip().splitlines() != sent.strip().splitlines()
    return bound.field.has_changed(bound.initial, sent)


def _as_sent(value: Any) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list | tuple) else [value]) if item is not None]


def _in_words(value: Any) -> str:
    return shorten(", ".join(_as_sent(value)), 200)
