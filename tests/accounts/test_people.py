import pytest
from django.contrib.auth.models import User
from django.core.management import call_command

from designer.models import Team
from runs.models import Spend
from swarmstudio.accounts import links, people, tokens
from swarmstudio.errors import Refused


def test_deactivation_ends_logins_tokens_and_links_for_good(client, staff, owner):
    theirs = type(client)()
    theirs.force_login(owner)
    token, reset = tokens.issue(owner, "Script"), links.for_new_password(owner, by=staff)
    client.force_login(staff)
    client.post(f"/people/{owner.pk}/active/", {"active": "no"})
    client.post(f"/people/{owner.pk}/active/", {"active": "yes"})
    assert User.objects.get(pk=owner.pk).is_active
    assert theirs.get("/help/").status_code == 302
    assert tokens.user_for(token) is None
    assert theirs.get(reset).status_code == 410


@pytest.mark.parametrize("change", ["active", "admin"])
def test_an_admin_cannot_lock_themselves_out(client, staff, change):
    client.force_login(staff)
    assert client.post(f"/people/{staff.pk}/{change}/", {change: "no"}).status_code == 409
    assert list(people.admins()) == [staff]


def test_djangos_admin_keeps_to_the_same_rules(client, staff, owner):
    client.force_login(staff)
    assert client.post(f"/admin/auth/user/{staff.pk}/change/", {"username": "staff"}).status_code == 302
    assert client.post(f"/admin/auth/user/{staff.pk}/delete/", {"post": "yes"}).status_code == 403
    client.post(f"/admin/auth/user/{owner.pk}/change/", {"username": "owner", "is_active": "on", "is_staff": "on"})
    assert set(people.admins().filter(is_superuser=True)) == {staff, owner}


def test_an_admin_makes_another(client, staff, owner):
    client.force_login(staff)
    client.post(f"/people/{owner.pk}/admin/", {"admin": "yes"})
    assert set(people.admins()) == {staff, owner}


@pytest.mark.parametrize("path", ["", "{}/password/", "{}/admin/", "{}/active/", "invitations/1/withdraw/"])
def test_only_admins_manage_people(client, owner, stranger, path):
    client.force_login(stranger)
    assert client.post("/people/" + path.format(owner.pk), {"admin": "yes"}).status_code == 403


@pytest.mark.parametrize(
    "make_admin",
    [
        lambda client: people.ensure("chief", admin=True),
        lambda client: call_command("createsuperuser", username="chief", email="", interactive=False),
        lambda client: client.post(
            links.for_first_admin(), {"username": "chief", "password1": "a long phrase", "password2": "a long phrase"}
        ),
    ],
    ids=["token", "createsuperuser", "link"],
)
def test_what_was_made_before_any_admin_goes_to_the_first_one(client, db, make_admin):
    placeholder = people.first_admin()
    assert people.first_admin() == placeholder
    team = Team.objects.create(owner=placeholder, name="Early")
    make_admin(client)
    team.refresh_from_db()
    assert team.owner.username == "chief"
    assert people.first_admin() == team.owner
    assert list(people.everyone()) == [team.owner]


def test_a_promoted_user_takes_over_beside_what_they_already_have(owner):
    placeholder = people.first_admin()
    Team.objects.create(owner=placeholder, name="Early")
    for user in (owner, placeholder):
        Spend.objects.create(user=user, month="2020-05-01")
    people.ensure("owner", admin=True)
    assert Team.objects.get().owner == owner


@pytest.mark.parametrize("name", ["", "two words", "x" * 151, people.PLACEHOLDER, "bad\udcff"])
def test_a_bad_username_is_refused(db, name):
    with pytest.raises(Refused, match="cannot be a username"):
        people.ensure(name, admin=False)
