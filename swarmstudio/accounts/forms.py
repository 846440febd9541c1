from typing import Any

from django import forms
from django.contrib.auth.forms import BaseUserCreationForm, PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User

from swarmstudio.accounts import people, tokens
from swarmstudio.accounts.models import TOKEN_NAME_LENGTH
from swarmstudio.text import counted


class _ShortHelp(forms.BaseForm):
    """One line in place of Django's list of password rules; a broken rule is named in its error."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            is_new_password = name.endswith("password1")
            field.help_text = "At least 8 characters, and not a common password." if is_new_password else ""
            if name.endswith("password2"):
                field.label = "The same password again"


class UniqueUsername(forms.BaseModelForm[User]):
    """In any letter case, so that a name typed in Share or a filter means one person."""

    def clean_username(self) -> str:
        username: str = self.cleaned_data["username"]
        if username != self.instance.username and people.called(username).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("Someone already has that username.")
        return username


class AccountForm(_ShortHelp, UniqueUsername, BaseUserCreationForm[User]):
    pass


class _AboutTokens(forms.BaseForm):
    """A password is often replaced because someone else has it, and they may have made a token."""

    user: User
    ticked = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if count := tokens.count_of(self.user):
            self.fields["revoke_tokens"] = forms.BooleanField(
                label=f"Also revoke my {counted(count, 'API token')}",
                help_text="A token goes on working whatever the password is. Programs will need new ones.",
                required=False,
                initial=self.ticked and self.user.has_usable_password(),
            )

    def settle_tokens(self) -> str:
        """Revokes them if that was asked for. Gives a sentence that says what became of them."""
        if not (count := tokens.count_of(self.user)):
            return ""
        if not self.cleaned_data.get("revoke_tokens"):
            return f" You kept {counted(count, 'API token')}."
        tokens.revoke_all(self.user)
        return f" You revoked {counted(count, 'API token')}."


class NewPasswordForm(_AboutTokens, _ShortHelp, SetPasswordForm):  # type: ignore[type-arg]
    ticked = True


class ChangePasswordForm(_AboutTokens, _ShortHelp, PasswordChangeForm):
    pass


class InviteForm(forms.Form):
    note = forms.CharField(
        label="Who it is for", max_length=100, required=False, help_text="A note that only admins see."
    )
    admin = forms.BooleanField(label="Make them an admin", required=False)


class TokenForm(forms.Form):
    name = forms.CharField(
        max_length=TOKEN_NAME_LENGTH, help_text="What will use it, so that you know which one to revoke."
    )
