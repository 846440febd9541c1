"""Logins through the provider, with Django's client for a browser."""

from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from django.contrib import auth
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from runs.live.viewer import Viewer
from swarmstudio.accounts import links, people, tokens
from swarmstudio.accounts.models import AuditEntry
from swarmstudio.errors import Refused
from swarmstudio.sign_on.models import Identity
from tests.conftest import PASSWORD
from tests.support.ports import free_port

ADA = {"email": "Ada@example.com", "email_verified": True}


@pytest.fixture
def log_in(provider, configure):
    """Gives the user, or else the text of the page that says why not."""

    def attempt(subject="ada", **claims):
        provider.knows(subject, **claims)
        browser = Client()
        shown = browser.get(provider.approve(browser.get("/login/sso/").url, subject), follow=True)
        user = auth.get_user(browser)
        return user if user.is_authenticated else shown.text

    return attempt


def test_the_first_login_makes_an_account_that_outlasts_a_change_of_address(log_in):
    ada = log_in(**ADA)
    assert (ada.username, ada.is_staff, ada.has_usable_password()) == ("ada@example.com", False, False)
    assert log_in(email="lovelace@example.com", email_verified="true") == ada
    assert Identity.objects.get().address == "lovelace@example.com"


@pytest.mark.parametrize("flag", [{}, {"email_verified": False}, {"email_verified": "false"}])
def test_an_unverified_address_joins_no_account_makes_no_admin_and_is_no_username(log_in, configure, flag):
    configure(admins="ada@example.com")
    prepared = people.ensure("ada@example.com", admin=True)
    User.objects.create_user("ada", email="ada@example.com")
    stranger = log_in("mallory", email="ada@example.com", preferred_username="ada@example.com", **flag)
    assert (stranger.username, stranger.is_staff) == ("ada-2", False)
    assert not prepared.identities.exists()


def test_a_verified_address_joins_the_account_that_an_admin_gave_it(log_in, owner):
    prepared = people.ensure("ada@example.com", admin=False)
    User.objects.filter(pk=owner.pk).update(email="Grace@example.com")
    assert log_in(**ADA) == prepared
    assert log_in("grace", email="grace@example.com", xms_edov=True) == owner


def test_a_username_that_someone_picked_is_not_joined(log_in):
    User.objects.create_user("ada@example.com", password=PASSWORD)
    assert "There is already an account called ada@example.com" in log_in(**ADA)


def test_an_address_that_went_to_someone_else_gets_the_account_only_once_an_admin_disconnects_it(log_in, client, staff):
    ada = log_in(**ADA)
    assert "is connected to another login" in log_in("successor", **ADA)
    client.force_login(staff)
    client.post(f"/people/{ada.pk}/sso/disconnect/")
    assert log_in("successor", **ADA) == ada
    assert AuditEntry.objects.filter(actor="staff", detail__startswith="disconnected ada@").exists()


@pytest.mark.parametrize(
    ("claims", "said"),
    [
        ({"email": "ada@example.com"}, "has not verified"),
        (ADA | {"email": "ada@notexample.com"}, "not in a domain"),
        (ADA | {"email": "ada@example.com.example.org"}, "not in a domain"),
        (ADA | {"email": "ada@example.org@example.com"}, "has not verified"),
        (ADA, "the provider sent none"),
        (ADA | {"groups": "not-staff"}, "in no group"),
    ],
)
def test_whoever_is_outside_the_domains_or_groups_is_told_why_and_gets_no_account(log_in, configure, claims, said):
    configure(domains="example.com", groups="staff")
    assert said in log_in(**claims)
    assert not User.objects.exists()


def test_admins_follow_their_groups_at_each_login(log_in, configure, staff):
    configure(groups="staff", admin_groups="ops", groups_claim="realm.roles")
    ada = log_in(realm={"roles": ["ops"]})
    assert ada.is_staff
    with pytest.raises(Refused, match="provider decides"):
        people.set_admin(ada, False, by=staff)
    assert not log_in(realm={"roles": ["staff"]}).is_staff
    assert log_in(realm={"roles": ["staff", "ops"]}).is_superuser
    assert "in no group" in log_in(realm={"roles": ["alumni"]})
    assert not User.objects.get(pk=ada.pk).is_staff


def test_with_no_rule_for_admins_a_login_changes_none(log_in):
    people.ensure("ada@example.com", admin=True)
    assert links.first_admin_needs_one()
    assert log_in(**ADA).is_staff
    assert not links.first_admin_needs_one()


def test_a_deactivated_account_stays_out(log_in, staff):
    people.set_active(log_in(**ADA), False, by=staff)
    assert "is deactivated" in log_in(**ADA)


def test_a_user_connects_their_own_account_and_cannot_take_a_colleagues_login(provider, log_in, client, owner):
    def connect(subject):
        address = client.post("/account/sso/")["Refresh"].partition("url=")[2]
        return client.get(provider.approve(address, subject), follow=True).text

    log_in(**ADA)
    provider.knows("other", email="unverified@example.com")
    client.force_login(owner)
    assert "already belongs to the account ada@example.com" in connect("ada")
    assert "You can now log in with single sign-on" in connect("other")
    assert log_in("other") == owner


@pytest.mark.parametrize(("wanted", "reached"), [("/runs/?q=a", "/runs/?q=a"), ("//example.org/", "/")])
def test_a_login_uses_pkce_leads_only_to_our_pages_and_lasts_half_a_day(provider, configure, client, wanted, reached):
    address = client.get("/login/sso/", {"next": wanted}).url
    assert parse_qs(urlsplit(address).query)["code_challenge_method"] == ["S256"]
    assert client.get(provider.approve(address, "ada")).url == reached
    assert 11 * 3600 < client.session.get_expiry_age() <= 12 * 3600


def test_an_answer_works_once_and_only_in_the_browser_that_asked(provider, configure, client):
    answer = provider.approve(client.get("/login/sso/").url, "ada")
    assert "began in another browser" in Client().get(answer, follow=True).text
    assert "call this number" not in Client().get("/login/sso/callback/?error=call this number", follow=True).text
    assert client.get(answer).url == "/"
    client.post("/logout/")
    client.get(answer)
    assert not auth.get_user(client).is_authenticated


def test_a_token_for_another_login_is_refused(provider, configure, client):
    address = client.get("/login/sso/").url.replace("nonce=", "nonce=other")
    assert "did not succeed" in client.get(provider.approve(address, "ada"), follow=True).text
    assert not User.objects.exists()


def test_a_refusal_at_the_provider_and_a_provider_that_is_down_are_explained(provider, configure, client):
    address = client.get("/login/sso/").url
    denied = provider.http.post(address, data={"action": "deny"}).headers["Location"]
    assert "did not log you in" in client.get(denied, follow=True).text  # this provider leaves out the state
    state = parse_qs(urlsplit(address).query)["state"][0]
    assert "access_denied" in client.get(f"{denied}&state={state}", follow=True).text
    configure(issuer=f"http://127.0.0.1:{free_port()}")
    assert "gave no usable answer" in client.get("/login/sso/", follow=True).text


def test_with_passwords_off_no_password_link_or_earlier_login_works(configure, client, staff, owner):
    earlier = [links.invite(staff, "", admin=True), links.for_new_password(owner, by=staff)]
    client.login(username="owner", password=PASSWORD, request=client.get("/login/").wsgi_request)
    assert client.get("/teams/").status_code == 200
    configure(passwords="off")
    assert client.get("/teams/").status_code == 302
    assert 'type="password"' not in client.post("/login/", {"username": "owner", "password": PASSWORD}).text
    assert not auth.get_user(client).is_authenticated
    assert [client.get(link).status_code for link in earlier] == [409, 409]
    with pytest.raises(Refused, match="no passwords"):
        links.invite(staff, "", admin=False)


def test_a_leavers_tokens_pause_until_the_provider_vouches_for_them_again(log_in, configure, client, owner):
    ada = log_in(**ADA)
    hers, a_programs = tokens.issue(ada, "Laptop"), tokens.issue(owner, "CI")

    def called_with(token):
        return Client().get("/api/v1/teams", headers={"Authorization": f"Bearer {token}"})

    assert called_with(hers).status_code == 200
    Identity.objects.update(vouched=timezone.now() - timedelta(days=tokens.SIGN_ON_DAYS, minutes=1))
    assert (called_with(hers).status_code, called_with(a_programs).status_code) == (401, 200)
    assert "paused until ada@example.com logs in" in called_with(hers).text
    assert Viewer(token=hers).actor() is None

    log_in(**ADA)
    assert called_with(hers).status_code == 200
    client.force_login(ada)
    assert "Your tokens pause 7 days after" in client.get(reverse("accounts:tokens")).text

    configure(groups="staff")
    assert log_in(**ADA) != ada
    assert (called_with(hers).status_code, auth.get_user(client).is_authenticated) == (401, False)
