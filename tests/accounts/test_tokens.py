import re

from swarmstudio.accounts import tokens
from swarmstudio.accounts.models import Token


def test_a_token_is_shown_once_and_stored_hashed(client, owner):
    client.force_login(owner)
    token = re.search(r"swarm_[\w-]+", client.post("/account/tokens/", {"name": "Script"}).text)[0]
    assert tokens.user_for(token) == owner
    assert token not in client.get("/account/tokens/").text
    assert token not in str(list(Token.objects.values()))


def test_use_is_noted(owner):
    tokens.user_for(tokens.issue(owner, "Script"))
    assert Token.objects.get().last_used is not None


def test_only_its_user_sees_and_revokes_a_token(client, owner, stranger):
    token = tokens.issue(owner, "Nightly script")
    path = f"/account/tokens/{Token.objects.get().pk}/revoke/"
    client.force_login(stranger)
    assert "Nightly script" not in client.get("/account/tokens/").text
    assert client.post(path).status_code == 404
    client.force_login(owner)
    client.post(path)
    assert tokens.user_for(token) is None


def test_nonsense_is_nobody(owner):
    tokens.issue(owner, "Script")
    assert [tokens.user_for(text) for text in ("", "swarm_", "\0", "\udcff")] == [None] * 4
