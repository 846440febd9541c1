"""A settings page that is out of date undoes nobody's change."""

from html.parser import HTMLParser

from django import forms
from django.http import QueryDict

from swarmstudio.web.forms import EditForm

STORED = {"cap": 5.0, "about": "two\nlines", "on": True, "days": ["mon"]}


class Settings(EditForm, forms.Form):
    cap = forms.FloatField(required=False)
    about = forms.CharField(required=False)
    on = forms.BooleanField(required=False)
    days = forms.MultipleChoiceField(
        required=False, choices=[("mon", "Monday"), ("tue", "Tuesday")], widget=forms.CheckboxSelectMultiple
    )
    key = forms.CharField(required=False, widget=forms.PasswordInput)


class Inputs(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.sent = QueryDict(mutable=True)
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        ticks = given.get("type") in ("checkbox", "radio")
        if tag == "input" and "name" in given and (not ticks or "checked" in given):
            self.sent.appendlist(given["name"], given.get("value", "on" * ticks).replace("\n", "\r\n"))


def as_sent(html, **typed):
    """What a browser sends for a page's input elements, after some have been typed in."""
    sent = Inputs(str(html)).sent
    for name, value in typed.items():
        sent[name] = value
    return sent


def test_fields_left_alone_take_what_is_stored_now():
    now = {"cap": None, "about": "two\nlines", "on": False, "days": ["mon", "tue"]}
    form = Settings(as_sent(Settings(initial=STORED), about="mine"), initial=now)
    assert form.is_valid(), form.errors
    assert (form.cleaned_data, form.changed_data) == (now | {"about": "mine", "key": ""}, ["about"])


def test_a_field_that_both_changed_is_refused_once():
    now = STORED | {"cap": 7.5}
    refused = Settings(as_sent(Settings(initial=STORED), cap="9", key="hunter2"), initial=now)
    assert list(refused.errors) == ["cap"]
    assert "7.5" in refused.errors["cap"][0]
    assert "hunter2" not in str(refused)
    again = Settings(as_sent(refused), initial=now)
    assert (again.is_valid(), again.cleaned_data["cap"]) == (True, 9)


def test_the_same_change_by_both_is_no_conflict():
    assert Settings(as_sent(Settings(initial=STORED), cap="7.5"), initial=STORED | {"cap": 7.5}).is_valid()
