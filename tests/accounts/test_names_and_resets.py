"""Usernames in any letter case, and what a new password does to tokens."""

import re

import pytest
from django.contrib.auth.models import User

from designer.actions import create_team, share
from swarmstudio.accounts import links, people, tokens
from swarmstudio.accounts.models import AuditEntry
from tests.submissions.test_edit_form import as_sent

NEW = {"new_password1": "another long phrase", "new_password2": "another long phrase"}


def test_a_name_is_found_in_any_case_unless_that_is_ambiguous(db):
    elodie, *twins = (User.objects.create_user(name) for name in ("Élodie", "sam", "Sam"))
    assert [people.find(name) for name in ("éLODIE ", "sam", "Sam", "SAM")] == [elodie, *twins, None]
    assert people.ensure("élodie", admin=False) == elodie


def test_nobody_gets_a_name_that_differs_only_in_case(client, staff, owner):
    User.objects.create_user("Ольга")
    passwords = {"password1": "another long phrase", "password2": "another long phrase"}
    pages = [client.post(links.invite(staff, "", admin=False), {"username": "ольга", **passwords})]
    client.force_login(staff)
    for path in (f"/admin/auth/user/{owner.pk}/change/", "/admin/auth/user/add/"):
        pages.append(client.post(path, {"username": "ольга", **passwords}))
    assert ["already has that username" in page.text for page in pages] == [True] * 3


@pytest.mark.parametrize("unticked", [False, True])
def test_a_reset_revokes_tokens_unless_they_are_kept_and_says_which(client, staff, owner, unticked):
    token = tokens.issue(owner, "Script")
    client.force_login(staff)
    offer = client.post(f"/people/{owner.pk}/password/").text
    assert "1 API token" in offer
    link = re.search(r"/welcome/[\w-]+/", offer)[0]
    client.logout()
    form = as_sent(client.get(link).text, **NEW)
    if unticked:
        del form["revoke_tokens"]
    assert f"You {'kept' if unticked else 'revoked'} 1 API token" in client.post(link, form, follow=True).text
    assert (tokens.user_for(token) == owner) == unticked
    assert set(AuditEntry.objects.values_list("actor", "action")) == {("staff", "reset"), ("owner", "password")}


def test_promotions_are_in_the_record(client, staff, owner):
    client.force_login(staff)
    for admin in ("yes", "yes", "no"):
        client.post(f"/people/{owner.pk}/admin/", {"admin": admin})
    assert [entry.label for entry in client.get("/review/record/").context["page"].items] == [
        "Removed an admin",
        "Made an admin",
    ]


def test_a_team_is_shared_with_a_name_in_any_case(owner, teammate):
    team = create_team(owner, {"name": "Desk", "nodes": {"a": {"prompt": "Greet."}}})
    assert share(team, owner, "TeamMate").user == teammate
