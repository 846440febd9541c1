import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from swarmstudio.accounts import links, people
from swarmstudio.accounts.models import Link
from swarmstudio.errors import Refused

NEW = "a new long password"


def join(client, path, username, password=NEW):
    return client.post(path, {"username": username, "password1": password, "password2": password})


def link_on(page):
    return re.search(r"/welcome/[\w-]+/", page.text)[0]


def test_first_admin_link_makes_an_admin_and_logs_them_in(client, db):
    join(client, links.for_first_admin(), "chief")
    assert User.objects.get(username="chief").is_superuser
    assert client.get("/people/").status_code == 200


def test_one_first_admin_ends_the_links_of_every_start(client, db):
    first, second = links.for_first_admin(), links.for_first_admin()
    join(client, first, "chief")
    assert [join(client, path, "late").status_code for path in (first, second)] == [410, 410]
    assert not User.objects.filter(username="late").exists()


def test_first_admin_link_ends_when_an_admin_is_made_another_way(client, db):
    path = links.for_first_admin()
    User.objects.create_superuser("chief", password=NEW)
    assert client.get(path).status_code == 410


def test_first_admin_may_claim_an_admin_made_for_a_token(client, db):
    made = people.ensure("chief", admin=True)
    path = links.for_first_admin()
    assert 'value="chief"' in client.get(path).text
    join(client, path, "chief")
    assert User.objects.get(pk=made.pk).check_password(NEW)


def test_first_admin_of_another_name_leaves_that_account_alone(client, db):
    people.ensure("robot", admin=True)
    join(client, links.for_first_admin(), "chief")
    assert [admin.username for admin in people.admins()] == ["robot", "chief"]


def test_invitation_works_once_and_is_not_stored(client, staff):
    client.force_login(staff)
    path = link_on(client.post("/people/", {"note": "For the tester"}))
    assert path.split("/")[2] not in str(list(Link.objects.values()))
    guest = type(client)()
    join(guest, path, "guest")
    assert guest.get("/help/").status_code == 200
    assert guest.get("/people/").status_code == 403
    assert join(guest, path, "again").status_code == 410


@pytest.mark.parametrize(
    ("username", "password", "error"),
    [("STAFF", NEW, "already has that username"), ("guest", "password", "too common"), ("a b", NEW, "valid username")],
)
def test_a_mistake_keeps_the_link_and_the_typed_name(client, staff, username, password, error):
    path = links.invite(staff, "", admin=False)
    page = join(client, path, username, password)
    assert error in page.text
    assert f'value="{username}"' in page.text
    assert client.get(path).status_code == 200


def test_two_people_cannot_both_use_an_invitation(staff):
    secret = links.invite(staff, "", admin=False).split("/")[2]
    one, other = links.find(secret), links.find(secret)
    links.redeem(one, User(username="one"))
    with pytest.raises(Refused):
        links.redeem(other, User(username="other"))


def test_expired_and_withdrawn_invitations_are_refused(client, staff):
    expired = links.invite(staff, "", admin=False)
    Link.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert client.get(expired).status_code == 410
    withdrawn = links.invite(staff, "", admin=False)
    client.force_login(staff)
    client.post(f"/people/invitations/{Link.objects.get().pk}/withdraw/")
    assert client.get(withdrawn).status_code == 410


def test_links_end_when_their_maker_is_no_longer_an_admin(client, staff, owner):
    path = links.invite(staff, "", admin=True)
    people.set_admin(staff, False, by=owner)
    assert client.get(path).status_code == 410


def test_reset_link_sets_the_password_and_lifts_a_lockout(client, staff, owner):
    browser = type(client)()
    for _ in range(5):
        browser.post("/login/", {"username": "owner", "password": "wrong"})
    client.force_login(staff)
    path = link_on(client.post(f"/people/{owner.pk}/password/"))
    browser.post(path, {"new_password1": NEW, "new_password2": NEW})
    browser.post("/logout/")
    assert browser.post("/login/", {"username": "owner", "password": NEW}).status_code == 302
    assert browser.get(path).status_code == 410
