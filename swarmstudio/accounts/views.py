"""Pages about one's own account: getting in, the password and tokens."""

from typing import Any

from django.contrib import auth, messages
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.decorators import method_decorator
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from swarmstudio.accounts import audit, links, people, tokens
from swarmstudio.accounts.access import UserRequest, admin_only
from swarmstudio.accounts.forms import AccountForm, ChangePasswordForm, NewPasswordForm, TokenForm
from swarmstudio.accounts.models import Link
from swarmstudio.submissions import kept
from swarmstudio.submissions.once import repeatable


@method_decorator([login_not_required, repeatable], name="dispatch")
class Login(auth_views.LoginView):
    template_name = "accounts/login.html"
    redirect_authenticated_user = True

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        sealed = self.request.POST.get(kept.FIELD)
        return super().get_context_data(unclaimed=not people.admins().exists(), kept=sealed, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        self.request.session.set_expiry(None)  # a single sign-on that was given up had shortened it
        return super().form_valid(form)

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        response = super().dispatch(request, *args, **kwargs)
        sealed = request.POST.get(kept.FIELD)
        return kept.offer_to_send(request, sealed) if sealed and request.user.is_authenticated else response


class ChangePassword(auth_views.PasswordChangeView):
    template_name = "accounts/password.html"
    form_class = ChangePasswordForm
    success_url = reverse_lazy("accounts:password")

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        audit.record(form.user, audit.Action.PASSWORD, str(form.user))
        done = "Your password is changed, and your other browsers are logged out."
        messages.success(self.request, done + form.settle_tokens())
        return response


@admin_only
def admin_login(request: UserRequest) -> HttpResponse:
    """Takes the place of the login page of Django's admin, so that the studio has one way in."""
    return redirect("admin:index")


@login_not_required
@never_cache
def welcome(request: HttpRequest, secret: str) -> HttpResponse:
    link = links.find(secret)
    typed = request.POST if request.method == "POST" else None
    form = NewPasswordForm(link.user, typed) if link.user else AccountForm(typed, instance=_claimed(link, request))
    if not form.is_valid():
        return render(request, "accounts/welcome.html", {"link": link, "form": form})
    user = form.save(commit=False)
    links.redeem(link, user)
    auth.login(request, user, "django.contrib.auth.backends.ModelBackend")
    if isinstance(form, NewPasswordForm):
        messages.success(
            request, f"Your password is set, and your other browsers are logged out.{form.settle_tokens()}"
        )
    return redirect("home")


def _claimed(link: Link, request: HttpRequest) -> User | None:
    """An admin that `swarmstudio token` made has no password. The first admin may take that account by its name."""
    if link.purpose != Link.Purpose.FIRST_ADMIN:
        return None
    wanted = request.POST.get("username")
    return next((admin for admin in people.admins() if wanted is None or admin.username == wanted.strip()), None)


@never_cache
def token_list(request: UserRequest) -> HttpResponse:
    form = TokenForm(request.POST if request.method == "POST" else None)
    made = None
    if form.is_valid():
        made, form = tokens.issue(request.user, form.cleaned_data["name"]), TokenForm()
    pause_after = tokens.SIGN_ON_DAYS if tokens.pause_without_sign_on(request.user) else None
    shown = {"form": form, "made": made, "tokens": request.user.tokens.all(), "pause_after": pause_after}
    return render(request, "accounts/tokens.html", shown)


@require_POST
def revoke_token(request: UserRequest, token_id: int) -> HttpResponse:
    tokens.revoke(request.user, token_id)
    messages.success(request, "The token is revoked.")
    return redirect("accounts:tokens")
