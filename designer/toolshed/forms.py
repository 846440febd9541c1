"""The forms for secrets, MCP servers and allowed hosts. A hidden value is never written back into a page."""

import re
import shlex
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from yarl import URL

from designer.toolshed.models import HOST_LENGTH, NAME_LENGTH, McpServer, is_url
from swarmstudio.tools.web.addresses import host_rule
from swarmstudio.web.forms import LITERAL, EditForm

SHORTEST_SECRET = 4
LONGEST_SECRET = 10_000

_NAME = r"[A-Za-z0-9_\-]+"
_CREDENTIAL = re.compile(r"\s*([\w.-]+)\s*[=:](.*)", re.ASCII)


class HostField(forms.CharField):
    def __init__(self, placeholder: str, help_text: str) -> None:
        widget = forms.TextInput({**LITERAL, "placeholder": placeholder})
        super().__init__(max_length=HOST_LENGTH, help_text=help_text, widget=widget)

    def to_python(self, value: Any) -> str:
        typed = super().to_python(value)
        try:
            return host_rule(typed) if typed else ""
        except ValueError as error:
            raise ValidationError(str(error)) from None


class WriteOnlyTextarea(forms.Textarea):
    def format_value(self, value: Any) -> None:
        return None


class SecretForm(forms.Form):
    name = forms.RegexField(
        f"^{_NAME}$",
        strip=True,
        max_length=NAME_LENGTH,
        help_text="Letters, digits, _ and -. A name that you already use replaces that secret.",
        error_messages={"invalid": "A name has only letters, digits, _ and -."},
        widget=forms.TextInput({**LITERAL, "pattern": _NAME, "placeholder": "WEATHER_KEY"}),
    )
    host = HostField("api.example.com", "The one host that it is ever sent to.")
    value = forms.CharField(
        min_length=SHORTEST_SECRET,
        max_length=LONGEST_SECRET,
        help_text="Stored encrypted, and never shown again.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class HostForm(forms.Form):
    host = HostField("wiki.internal:8080", "A name or an IP address, as tools write it. With no port, every port.")
    note = forms.CharField(max_length=200, required=False, label="What it is for (optional)")


class ServerForm(EditForm, forms.ModelForm[McpServer]):
    address = forms.CharField(
        label="Command or URL",
        max_length=4000,
        help_text="A command is started on the worker, with no shell, and spoken to over stdio. A URL is spoken to "
        "over streamable HTTP. Put no key here.",
        widget=forms.TextInput({**LITERAL, "placeholder": "https://mcp.example.com/mcp"}),
    )
    credentials = forms.CharField(
        label="Hidden environment or headers",
        required=False,
        max_length=LONGEST_SECRET,
        help_text="One a line: NAME=value for a command, or Name: value for a URL. Stored encrypted, never shown "
        "again, and redacted from results. Those already stored are kept, unless the URL's host changes.",
        widget=WriteOnlyTextarea({**LITERAL, "rows": 3}),
    )
    forget = forms.MultipleChoiceField(
        label="Remove stored values", required=False, widget=forms.CheckboxSelectMultiple
    )
    for_everyone = forms.BooleanField(
        label="Who may use it",
        required=False,
        widget=forms.RadioSelect(choices=[(True, "Everyone"), (False, "Admins, and the people chosen")]),
    )
    users = forms.ModelMultipleChoiceField(
        User.objects.filter(is_staff=False).order_by("username"),
        label="People chosen",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    field_order = ["name", "address", "credentials", "forget", "for_everyone", "users"]

    class Meta:
        model = McpServer
        fields = ["name", "address", "for_everyone", "users"]
        help_texts = {"name": "What a team's mcp tool gives as its server."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._stored, self._stored_for = self.instance.credentials(), _destination(self.instance.address)
        forget = self.fields["forget"]
        assert isinstance(forget, forms.MultipleChoiceField)
        forget.choices = [(name, name) for name in self._stored]
        if not self._stored:
            del self.fields["forget"]
        if not User.objects.filter(is_staff=False).exists():
            del self.fields["users"]

    def _is_stored(self, name: str) -> bool:
        return name in self.Meta.fields

    def clean_address(self) -> str:
        address: str = self.cleaned_data["address"]
        if problem := (_url_problem if is_url(address) else _command_problem)(address):
            raise ValidationError(problem)
        return address

    def clean_credentials(self) -> dict[str, str]:
        typed = {}
        for number, line in enumerate(self.cleaned_data["credentials"].splitlines(), 1):
            if found := _CREDENTIAL.fullmatch(line):
                typed[found[1]] = found[2].strip()
            elif line.strip():
                raise ValidationError(f"Line {number} is neither NAME=value nor Name: value. Enter them all again.")
        return typed

    def clean(self) -> None:
        super().clean()
        self._check_name_is_free()
        if self.errors and self.cleaned_data.get("credentials"):
            self.add_error("credentials", "Enter these again: hidden values are never sent back to a page.")

    def _check_name_is_free(self) -> None:
        if McpServer.objects.filter(name=self.cleaned_data.get("name")).exclude(id=self.instance.id).exists():
            self.add_error("name", "Another server has this name.")

    def kept_credentials(self) -> dict[str, str]:
        """The stored values that stay, with the newly typed ones over them."""
        typed: dict[str, str] = self.cleaned_data["credentials"]
        if _destination(self.cleaned_data["address"]) != self._stored_for:
            return typed
        dropped = {name.lower() for name in [*self.cleaned_data.get("forget", ()), *typed]}
        return {name: value for name, value in self._stored.items() if name.lower() not in dropped} | typed


def _destination(address: str) -> URL | None:
    """Who gets the hidden values: a host, or with None a program on the worker."""
    return URL(address).origin() if is_url(address) else None


def _url_problem(address: str) -> str | None:
    try:
        url = URL(address)
    except ValueError as error:
        return f"This is not a URL: {error}."
    if url.user or url.password:
        return "Put the login in a hidden Authorization header, not in the URL."
    return None if url.host else "This URL has no host."


def _command_problem(address: str) -> str | None:
    try:
        shlex.split(address)
    except ValueError as error:
        return f"This command cannot be read: {error}."
    return None
