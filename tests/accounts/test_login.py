import pytest

from swarmstudio.accounts import lockout
from tests.conftest import PASSWORD


def log_in(client, username, password):
    return client.post("/login/", {"username": username, "password": password})


@pytest.mark.parametrize("path", ["/", "/help/", "/people/", "/account/tokens/", "/account/password/", "/admin/"])
def test_pages_send_nobody_to_the_login(client, db, path):
    assert client.get(path, follow=True).request["PATH_INFO"] == "/login/"


def test_login_goes_on_to_the_page_that_was_asked_for(client, owner):
    answer = client.post("/login/", {"username": "owner", "password": PASSWORD, "next": "/help/"})
    assert answer.url == "/help/"
    assert client.get("/help/").status_code == 200


def test_login_never_goes_on_to_another_site(client, owner):
    answer = client.post("/login/", {"username": "owner", "password": PASSWORD, "next": "https://example.com/"})
    assert answer.url == "/"


def test_five_wrong_passwords_lock_that_username_only(client, owner, teammate):
    for _ in range(5):
        log_in(client, "owner", "wrong")
    locked = log_in(client, "owner", PASSWORD)
    assert locked.status_code == 429
    assert "Too many failed logins" in locked.text
    assert log_in(client, "teammate", PASSWORD).status_code == 302


def test_the_lock_holds_for_any_spelling_any_claimed_address_and_djangos_admin(client, staff):
    for number, spelling in enumerate(["staff", " staff", "staff ", "ｓtaff", "staff"]):
        client.post(
            "/login/", {"username": spelling, "password": "x"}, headers={"X-Forwarded-For": f"192.0.2.{number}"}
        )
    assert log_in(client, " ｓtaff", PASSWORD).status_code == 429
    assert client.post("/admin/login/", {"username": "staff", "password": PASSWORD}).url.startswith("/login/")
    assert client.get("/admin/").status_code == 302


def through_a_proxy(client, forwarded, password):
    form = {"username": "owner", "password": password}
    return client.post("/login/", form, headers={"X-Forwarded-For": forwarded}, REMOTE_ADDR="10.0.0.2").status_code


@pytest.mark.parametrize(
    ("proxies", "guesser"),
    [(None, "192.0.2.{}, 198.51.100.7"), (None, "2001:db8::{}"), (2, "198.51.100.7:500{0}, 10.0.0.{0}")],
)
def test_behind_a_proxy_the_lock_holds_only_for_the_guesser(client, owner, settings, proxies, guesser):
    settings.PUBLIC_URL, settings.PROXIES = "https://studio.test", proxies
    for number in range(5):
        through_a_proxy(client, guesser.format(number), "wrong")
    assert through_a_proxy(client, guesser.format(9), PASSWORD) == 429
    assert through_a_proxy(client, "203.0.113.5", PASSWORD) == 302


def test_many_addresses_buy_few_guesses_and_do_not_lock_out_a_known_browser(client, owner, settings, monkeypatch):
    settings.PUBLIC_URL = "https://studio.test"
    monkeypatch.setattr(lockout, "FROM_ALL_ADDRESSES", 7)
    guesser = type(client)()
    through_a_proxy(client, "192.0.2.0", PASSWORD)
    client.post("/logout/")
    for number in [0, 0, 0, 0, 0, 1, 2]:
        through_a_proxy(guesser, f"192.0.2.{number}", "wrong")
    assert through_a_proxy(guesser, "192.0.2.99", PASSWORD) == 429
    assert through_a_proxy(client, "192.0.2.0", PASSWORD) == 302


def test_nul_in_a_username_is_a_form_error(client, db):
    assert "Null characters" in log_in(client, "a\0b", "x").text


def test_django_admin_is_under_the_same_login(client, staff, owner):
    client.force_login(owner)
    assert client.get("/admin/", follow=True).status_code == 403
    client.force_login(staff)
    assert client.get("/admin/").status_code == 200


def test_changing_the_password_ends_other_logins_and_keeps_this_one(client, owner):
    other = type(client)()
    other.force_login(owner)
    client.force_login(owner)
    new = "quite another password"
    client.post("/account/password/", {"old_password": PASSWORD, "new_password1": new, "new_password2": new})
    assert client.get("/help/").status_code == 200
    assert other.get("/help/").status_code == 302
    assert log_in(other, "owner", new).status_code == 302
