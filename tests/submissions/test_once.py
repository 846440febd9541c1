"""Every form acts once, and outlasts the login that it was opened under."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import httpx
import pytest
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.contrib.sessions.models import Session
from django.db.models import F
from django.test import Client
from playwright.sync_api import expect

from designer.models import Team
from swarmstudio.accounts.models import Token
from swarmstudio.submissions.models import Submission
from tests.conftest import PASSWORD

TOKENS = "/account/tokens/"


def hidden(response, name):
    return {name: re.search(f'name="{name}" value="([^"]+)"', response.text)[1]}


def page_token(response):
    return hidden(response, "csrfmiddlewaretoken")


def a_minute_passes():
    Submission.objects.update(answered=F("answered") - timedelta(minutes=1))


@pytest.fixture
def client(staff):
    client = Client(enforce_csrf_checks=True, headers={"Origin": "http://testserver"})
    client.force_login(staff)
    return client


def test_a_double_click_gets_the_same_secret_and_a_later_reload_gets_none(client):
    form = page_token(client.get(TOKENS)) | {"name": "Script"}
    first, second = client.post(TOKENS, form), client.post(TOKENS, form)
    secret = re.search(r"swarm_[\w-]+", first.text)[0]
    assert secret in second.text
    assert secret not in str(list(Submission.objects.values()))
    a_minute_passes()
    late = client.post(TOKENS, form, headers={"Referer": TOKENS}, follow=True)
    assert ("already sent" in late.text, secret in late.text, Token.objects.count()) == (True, False, 1)


def test_a_new_page_or_other_fields_make_a_new_action(client):
    form = page_token(client.get(TOKENS))
    for fields in (form | {"name": "a"}, form | {"name": "b"}, page_token(client.get(TOKENS)) | {"name": "a"}):
        client.post(TOKENS, fields)
    assert Token.objects.count() == 3


def test_a_form_that_changed_nothing_can_be_sent_again(client):
    form = page_token(client.get(TOKENS)) | {"name": ""}
    client.post(TOKENS, form)
    a_minute_passes()
    assert "This field is required" in client.post(TOKENS, form).text


def test_a_refused_form_works_once_its_cause_is_gone(client, owner):
    form, path = page_token(client.get("/people/")), f"/people/{owner.pk}/password/"
    type(owner).objects.filter(pk=owner.pk).update(is_active=False)
    assert client.post(path, form).status_code == 409
    type(owner).objects.filter(pk=owner.pk).update(is_active=True)
    assert "/welcome/" in client.post(path, form, follow=True).text


def test_the_second_click_gets_the_message_that_the_first_one_lost(client, owner):
    form = page_token(client.get("/people/")) | {"admin": "yes"}
    client.post(f"/people/{owner.pk}/admin/", form)
    del client.cookies["messages"]
    assert client.post(f"/people/{owner.pk}/admin/", form, follow=True).text.count("is now an admin") == 1


def test_a_page_from_before_the_last_login_is_kept_unless_another_site_sent_it(client):
    form = page_token(client.get(TOKENS)) | {"name": "Typed name"}
    client.cookies["csrftoken"] = "a" * 32
    assert client.post(TOKENS, form, headers={"Origin": "http://elsewhere.test"}).status_code == 403
    offer = client.post(TOKENS, form)
    assert ("Typed name" in offer.text, Token.objects.count()) == (False, 0)
    assert client.post(TOKENS, page_token(offer) | {"kept_form": "nonsense"}).status_code == 400
    client.post(TOKENS, page_token(offer) | hidden(offer, "kept_form"))
    assert Token.objects.get().name == "Typed name"


def test_a_form_outlasts_the_loss_of_every_cookie(client):
    form = page_token(client.get(TOKENS)) | {"name": "Typed name"}
    client.cookies.clear()
    login = client.post(TOKENS, form)
    account = {"username": "staff", "password": PASSWORD}
    offer = client.post("/login/", page_token(login) | hidden(login, "kept_form") | account)
    client.post(TOKENS, page_token(offer) | hidden(offer, "kept_form"))
    assert Token.objects.get().name == "Typed name"


def test_a_second_click_on_log_in_leads_into_the_studio(client):
    client.logout()
    form = page_token(client.get("/login/")) | {"username": "staff", "password": PASSWORD}
    assert [client.post("/login/", form).url for _ in range(2)] == ["/", "/"]


def test_in_a_browser(studio, page, staff, owner, check_accessibility):
    staff.password = PBKDF2PasswordHasher().encode(PASSWORD, "salt" * 6)  # tests use a hash that the studio does not
    staff.save()
    session = studio.session(staff)
    with httpx.Client(base_url=studio.url, cookies={session["name"]: session["value"]}, trust_env=False) as web:
        form = page_token(web.get("/teams/"))
        with ThreadPoolExecutor(6) as pool:
            answers = list(pool.map(lambda _: web.post("/teams/new/", data=form, timeout=60), range(6)))
    assert {answer.headers["Location"] for answer in answers} == {Team.objects.get().get_absolute_url()}

    studio.log_in(page, staff, "/people/")
    page.get_by_role("button", name="Reset password").dblclick()
    link = page.locator("#shown-once").input_value()
    first = owner.reset_links.get()
    page.reload()
    expect(page.get_by_role("heading", name="People")).to_be_visible()
    assert owner.reset_links.get() == first
    assert page.request.get(link).ok

    page.goto(studio.url + TOKENS)
    page.get_by_label("Name").fill("Typed before the login ended")
    Session.objects.all().delete()
    page.get_by_role("button", name="Make a token").click()
    expect(page.get_by_text("What you typed is kept")).to_be_visible()
    for password in ("mistyped", PASSWORD):
        page.get_by_label("Username").fill("staff")
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Log in").click()
    expect(page.get_by_role("button", name="Send it now")).to_be_visible()
    check_accessibility(page)
    page.get_by_role("button", name="Send it now").click()
    expect(page.get_by_role("cell", name="Typed before the login ended", exact=True)).to_be_visible()

    page.goto(f"{studio.url}/people/")
    page.get_by_role("link", name="Help").click()
    type(owner).objects.create_user("newcomer")
    page.go_back()
    expect(page.get_by_role("cell", name="newcomer")).to_be_visible()


def test_opening_a_forms_own_address_gives_a_page_and_not_a_blank_error(client, owner):
    client.force_login(owner)
    answer = client.get("/documents/new/", headers={"Sec-Fetch-Dest": "document"})
    assert (answer.status_code, answer["Allow"], "only takes a form" in answer.text) == (405, "POST", True)
