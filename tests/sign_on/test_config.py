import pytest

from swarmstudio.environment import BadVariable
from swarmstudio.sign_on import config

WHOLE = {"OIDC_ISSUER": "https://login.example.com/", "OIDC_CLIENT_ID": "studio", "OIDC_CLIENT_SECRET": "hush"}


def read(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(f"SWARMSTUDIO_{name}", value)
    found = config.read()
    config.passwords_are_on(found)
    return found


def test_lists_and_scopes_are_read_as_people_type_them(monkeypatch):
    found = read(monkeypatch, WHOLE | {"OIDC_DOMAINS": "@Example.com, b.example,", "OIDC_SCOPES": "groups, email"})
    assert (found.issuer, found.domains) == ("https://login.example.com", {"example.com", "b.example"})
    assert found.scopes == "openid email profile groups"
    assert "hush" not in repr(found)


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"OIDC_ISSUER": "https://login.example.com"}, "CLIENT_ID and SWARMSTUDIO_OIDC_CLIENT_SECRET"),
        (WHOLE | {"OIDC_ISSUER": "http://login.example.com"}, "https"),
        (WHOLE | {"OIDC_ISSUER": "https://["}, "https"),
        (WHOLE | {"OIDC_ISSUER": "https://accounts.google.com/"}, "Anyone can have an account"),
        ({"PASSWORDS": "off"}, "nobody could log in"),
        (WHOLE | {"PASSWORDS": "no"}, "on or off"),
    ],
)
def test_a_mistake_stops_the_start_and_is_named(monkeypatch, variables, said):
    with pytest.raises(BadVariable, match=said):
        read(monkeypatch, variables)
