import re

from django import forms

from designer.toolshed.models import NAME_LENGTH
from swarmstudio.engine.ports import ToolError
from swarmstudio.engine.spec import ADDRESS_NAME
from swarmstudio.tools.web.addresses import web_url
from swarmstudio.web.forms import LITERAL


class TeamAddressForm(forms.Form):
    name = forms.RegexField(
        rf"^{ADDRESS_NAME}\Z",
        strip=True,
        max_length=NAME_LENGTH,
        help_text="A name that is already here replaces that address.",
        error_messages={"invalid": "A name has only letters, digits, _ and -.", "required": "Give a name."},
        widget=forms.TextInput({**LITERAL, "placeholder": "bookings"}),
    )
    url = forms.CharField(
        label="Address",
        max_length=2000,
        help_text="The scheme and host, and any start of the path.",
        error_messages={"required": "Give an address."},
        widget=forms.TextInput({**LITERAL, "placeholder": "https://staging.example.com/v2"}),
    )

    def clean_url(self) -> str:
        typed: str = self.cleaned_data["url"]
        try:
            url = web_url(typed)
        except ToolError as error:
            raise forms.ValidationError(str(error)) from None
        if "@" in url.raw_authority or re.search(r"[\s{}?#\\]", typed):
            raise forms.ValidationError("An address has no user, query, braces or spaces. Put a key in a secret.")
        return str(url).rstrip("/")
