from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.contrib.auth.models import User

from designer.connections import directory, extra_fields
from designer.connections.models import Connection, SpendCap
from swarmstudio.providers import variables
from swarmstudio.providers.extras import HIDDEN, Extras
from swarmstudio.providers.names import MAX_MODEL_NAME
from swarmstudio.providers.registry import Preset
from swarmstudio.web.forms import EditForm

_PLAIN = {"autocomplete": "off", "spellcheck": "false", "autocapitalize": "none"}


def _printable(text: str) -> None:
    if not text.isprintable():
        raise forms.ValidationError("It has a character that no model's name has.")


def _model_field(label: str, *, required: bool, help_text: str = "", **attrs: str) -> forms.CharField:
    return forms.CharField(
        label=label,
        required=required,
        help_text=help_text,
        max_length=MAX_MODEL_NAME,
        validators=[_printable],
        widget=forms.TextInput(_PLAIN | attrs),
    )


def _dollars_field(label: str, *, required: bool, **attrs: str) -> forms.FloatField:
    widget = forms.NumberInput({"step": "any", **attrs})
    return forms.FloatField(label=label, required=required, min_value=0, max_value=1_000_000_000, widget=widget)


def _code_field(label: str, example: str, help_text: str) -> forms.CharField:
    widget = forms.Textarea(_PLAIN | {"rows": 3, "placeholder": example})
    return forms.CharField(label=label, required=False, max_length=20_000, help_text=help_text, widget=widget)


class CallsForm(EditForm, forms.Form):
    """All that can be changed of a connection that the environment gives."""

    max_calls = forms.IntegerField(
        label="Calls at once",
        required=False,
        min_value=1,
        max_value=10_000,
        help_text="Across all runs and workers; more wait their turn, which uses up no time limit. Empty: no limit.",
    )
    headers = _code_field(
        "Headers",
        "OpenAI-Project: proj_123",
        f"One on each line, sent with every request. Values are stored encrypted; leave {HIDDEN} to keep one.",
    )
    body = _code_field(
        "Body fields",
        '{"service_tier": "flex"}',
        "A JSON object that is merged into every model call. Values that look like secrets are hidden.",
    )

    def __init__(self, data: Any, initial: dict[str, Any], stored: Extras) -> None:
        shown = {"headers": extra_fields.shown_headers(stored), "body": extra_fields.shown_body(stored)}
        super().__init__(data, initial=initial | shown)
        self._stored = stored

    @property
    def extras(self) -> Extras:
        return Extras(self.cleaned_data.get("headers", ()), self.cleaned_data.get("body", ""))

    def clean_headers(self) -> tuple[tuple[str, str], ...]:
        return extra_fields.read_headers(self.cleaned_data["headers"], self._kept())

    def clean_body(self) -> str:
        return extra_fields.read_body(self.cleaned_data["body"], self._kept())

    def _kept(self) -> Extras:
        """Hidden values go only to the address that they were entered for."""
        return self._stored if self.cleaned_data.get("url") == self.initial.get("url") else Extras()

    def full_clean(self) -> None:
        super().full_clean()
        if self.errors:
            self._hide_typed_secrets()

    def _hide_typed_secrets(self) -> None:
        """A form that is refused is drawn again, and no secret is put in a page."""
        typed = {name: self.data.get(name, "") for name in ("headers", "body")}
        hidden = typed | {"headers": extra_fields.hide_values(typed["headers"])}
        with suppress(ValueError, RecursionError):
            if (given := Extras(body=typed["body"])).shown_fields != given.fields:
                hidden["body"] = extra_fields.shown_body(given)
        data = self.data.copy()  # type: ignore[attr-defined]
        for name in typed:
            if hidden[name].split() != typed[name].split():
                data[name] = hidden[name]
                self.add_error(name, "Enter the new values again: they are never put in a page.")
        self.data = data


class AddressForm(CallsForm):
    field_order = ["name", "url", "key", "remove_key", "max_calls"]

    url = forms.CharField(label="Address", max_length=500, widget=forms.TextInput(_PLAIN | {"inputmode": "url"}))
    key = forms.CharField(
        label="API key", required=False, max_length=8000, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )

    def __init__(self, data: Any, preset: Preset, initial: dict[str, Any], stored: Extras) -> None:
        super().__init__(data, initial, stored)
        self._provider = preset.provider
        usual = "Up to, but without, /chat/completions. It often ends in /v1." if preset.provider == "openai" else ""
        self.fields["url"].help_text = preset.url_help or usual

    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"].rstrip("/")
        if problem := variables.address_problem(url):
            raise forms.ValidationError(f"The address {problem}.")
        if self._provider == "ollama":
            return url.removesuffix("/v1").removesuffix("/api")
        if self._provider == "anthropic":
            return url.removesuffix("/messages").removesuffix("/v1")
        url = url.removesuffix("/chat/completions").removesuffix("/responses")
        if self._provider == "azure" and urlsplit(url).path in ("", "/openai"):  # as Azure's portal shows it
            return url.removesuffix("/openai") + "/openai/v1"
        return url

    def clean_key(self) -> str:
        key: str = self.cleaned_data["key"]
        if problem := variables.key_problem(key):
            raise forms.ValidationError(f"The key {problem}. Copy it again.")
        return key

    def clean(self) -> None:
        if self.errors and self.cleaned_data.get("key"):
            self.add_error("key", "Enter the key again: it is never put in a page.")


class NewConnectionForm(AddressForm):
    name = forms.RegexField(
        r"^[A-Za-z0-9][A-Za-z0-9._-]*\Z",
        max_length=40,
        strip=True,
        help_text="Team files name a model as connection/model, so this cannot be changed later.",
        error_messages={"invalid": "Use letters, digits, dots, hyphens and underscores, and begin with a letter."},
        widget=forms.TextInput(_PLAIN),
    )

    def __init__(self, data: Any, preset: Preset) -> None:
        name = "" if preset.name == "other" or preset.name in directory.connections() else preset.name
        super().__init__(data, preset, {"name": name, "url": preset.url, "max_calls": preset.max_calls}, Extras())
        key = self.fields["key"]
        key.required = preset.needs_key
        key.help_text = "Stored encrypted, and never shown again." + " Only if the server wants one." * (
            not key.required
        )

    def _is_stored(self, name: str) -> bool:
        return False

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if name in directory.connections():
            raise forms.ValidationError(f"There is already a connection named {name}.")
        return name


class EditConnectionForm(AddressForm):
    remove_key = forms.BooleanField(label="Remove the stored key", required=False)

    def __init__(self, data: Any, connection: Connection) -> None:
        super().__init__(
            data, connection.kind, {"url": connection.url, "max_calls": connection.max_calls}, connection.extras
        )
        if connection.sealed_key:
            self.fields["key"].help_text = "A key is stored. Leave this empty to keep it; a new address needs it again."
        else:
            self.fields["key"].help_text = "No key is stored."
            del self.fields["remove_key"]


class DefaultForm(EditForm, forms.Form):
    model = forms.CharField(required=False, widget=forms.TextInput(_PLAIN | {"list": "model-choices"}))

    def __init__(self, data: Any, prefix: str, label: str, current: str, otherwise: str) -> None:
        super().__init__(data, prefix=prefix, initial={"model": current})
        self.fields["model"].label = label
        self.fields["model"].widget.attrs["placeholder"] = otherwise


class PriceForm(forms.Form):
    model = _model_field("Model", required=False, placeholder="All its models", list="listed-models")
    input = _dollars_field("Input", required=True)
    output = _dollars_field("Output", required=True)
    cached_input = _dollars_field("Cached input", required=False, placeholder="As input")
    cache_write = _dollars_field("Cache write", required=False, placeholder="As input")

    def __init__(self, data: Any, connection: Connection) -> None:
        super().__init__(data)
        self._connection = connection

    def clean_model(self) -> str:
        """Pages and team files call a model connection/model, and its price is stored under the server's own name."""
        model: str = self.cleaned_data["model"]
        listed = self._connection.listed
        names = [model, model.removeprefix(f"{self._connection.name}/")]
        found = (known for name in names for known in listed if known.casefold() == name.casefold())
        return next((name for name in names if name in listed), None) or next(found, names[1])


class PullForm(forms.Form):
    prefix = "pull"

    model = _model_field("Model to pull", required=True, placeholder="llama3.2")


class CapsForm(EditForm, forms.Form):
    everyone = _dollars_field("Cap for everyone", required=False, placeholder="No cap")

    def __init__(self, data: Any) -> None:
        caps = dict(SpendCap.objects.values_list("user", "dollars"))
        super().__init__(data, initial={_field_of(user_id): dollars for user_id, dollars in caps.items()})
        self.users = list(User.objects.filter(is_active=True).order_by("username"))
        for user in self.users:
            self.fields[_field_of(user.id)] = _dollars_field(user.username, required=False, placeholder="As everyone")

    def rows(self) -> list[tuple[User, forms.BoundField]]:
        return [(user, self[_field_of(user.id)]) for user in self.users]

    def changes(self) -> list[tuple[User | None, float | None]]:
        """Only fields that the page had, and that this admin changed."""
        fields = [(user, _field_of(user.id if user else None)) for user in (None, *self.users)]
        return [
            (user, self.cleaned_data[name]) for user, name in fields if name in self.data and name in self.changed_data
        ]


def _field_of(user_id: int | None) -> str:
    return "everyone" if user_id is None else f"user_{user_id}"
