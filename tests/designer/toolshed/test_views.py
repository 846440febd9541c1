import pytest
from django.core import serializers

from designer.toolshed.actions import save_secret
from designer.toolshed.models import Secret
from designer.toolshed.supply import secret_names
from tests.designer.toolshed.teams import KEY

FORM = {"name": "KEY", "host": "https://API.test/v1", "value": f" {KEY} "}


def test_secret_is_stored_encrypted_and_never_shown(client, owner):
    client.force_login(owner)
    page = client.post("/secrets/", FORM, follow=True).text
    assert "{secret.KEY}" in page
    assert KEY not in page + serializers.serialize("json", Secret.objects.all())
    stored = owner.secrets.get().supply()
    assert (stored.host, stored.value) == ("api.test", KEY)


def test_same_name_replaces_the_secret_but_not_without_a_value(client, owner):
    save_secret(owner, "KEY", "old.test", "old value")
    client.force_login(owner)
    assert client.post("/secrets/", FORM | {"value": ""}).status_code == 400
    assert owner.secrets.get().host == "old.test"
    client.post("/secrets/", FORM)
    assert owner.secrets.get().supply().value == KEY


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"name": "a}b"}, "only letters"), ({"host": "*.test"}, "one host"), ({"value": "abc"}, "at least 4")],
)
def test_mistake_is_named_without_showing_the_value(client, owner, change, cause):
    client.force_login(owner)
    answer = client.post("/secrets/", FORM | change)
    assert answer.status_code == 400
    assert cause in answer.text
    assert KEY not in answer.text
    assert not Secret.objects.exists()


def test_secret_is_its_owners_alone_even_for_an_admin(client, owner, staff):
    secret = save_secret(owner, "MINE", "api.test", KEY)
    client.force_login(staff)
    assert "MINE" not in client.get("/secrets/").text
    assert client.post(f"/secrets/{secret.id}/delete/").status_code == 404
    assert (secret_names(owner), secret_names(staff)) == ({"MINE"}, set())
    client.force_login(owner)
    client.post(f"/secrets/{secret.id}/delete/")
    assert secret_names(owner) == set()
