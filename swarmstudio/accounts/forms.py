from typing import Any

from django import forms
from django.contrib.auth.forms import BaseUserCreationForm, PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User


class _ShortHelp(forms.BaseForm):
    """One line in place of Django's list of password rules; a broken rule is named in its error."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            is_new_password = name.endswith("password1")
            field.help_text = "At least 8 characters, and not a common password." if is_new_password else ""
            if name.endswith("password2"):
                field.label = "The same password again"


class AccountForm(_ShortHelp, BaseUserCreationForm[User]):
    def clean_username(self) -> str:
        username: str = self.cleaned_data["username"]
        if User.objects.filter(username__iexact=username).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("Someone already has that username.")
        return username


class NewPasswordForm(_ShortHelp, SetPasswordForm):  # type: ignore[type-arg]
    pass


class ChangePasswordForm(_ShortHelp, PasswordChangeForm):
    pass


class InviteForm(forms.Form):
    note = forms.CharField(
        label="Who it is for", max_length=100, required=False, help_text="A note that only admins see."
    )
    admin = forms.BooleanField(label="Make them an admin", required=False)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it, so that you know which one to revoke.")
