"""A real OpenID provider, in a thread of the test."""

import httpx
import pytest
from authlib.oauth2.rfc6749 import OAuth2Request
from oidc_provider_mock import _app, run_server_in_thread

from swarmstudio.sign_on import config


class Provider:
    def __init__(self, port):
        self.issuer = f"http://localhost:{port}"
        self.http = httpx.Client(base_url=self.issuer, trust_env=False)

    def knows(self, subject, **claims):
        self.http.put(f"/users/{subject}", json=claims).raise_for_status()

    def variables(self, passwords="on", **more):
        named = {"issuer": self.issuer, "client_id": "studio", "client_secret": "a secret", **more}
        return {"SWARMSTUDIO_PASSWORDS": passwords} | {f"SWARMSTUDIO_OIDC_{k.upper()}": v for k, v in named.items()}

    def approve(self, address, subject):
        """Logs in at the provider, and gives the address that it sends the browser back to."""
        return self.http.post(address, data={"sub": subject}).headers["Location"]


def fit_to_authlib(patch):
    """The provider was written for Authlib 1.9. These give its own values under the names of 1.10."""
    for name in ("data", "redirect_uri"):
        moved = property(lambda request, name=name: getattr(request.payload, name))
        patch.setattr(OAuth2Request, name, moved, raising=False)
    code = _app.OpenIDCode
    patch.setattr(code, "get_client_claims", lambda self, client: {"iss": self.get_jwt_config(None)["iss"]})
    patch.setattr(code, "resolve_client_private_key", lambda self, client: self.get_jwt_config(None)["key"])


@pytest.fixture(scope="module")
def provider():
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread(require_nonce=True) as server:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")  # for the provider, which is on Authlib too
        patch.setenv("NO_PROXY", "localhost")
        fit_to_authlib(patch)
        yield Provider(server.server_port)


@pytest.fixture
def configure(provider, settings, monkeypatch, db):
    """Gives the test's own process the settings that these variables make."""

    def apply(**variables):
        with monkeypatch.context() as patch:
            for name, value in provider.variables(**variables).items():
                patch.setenv(name, value)
            settings.SIGN_ON = config.read()
            settings.PASSWORDS = config.passwords_are_on(settings.SIGN_ON)
        settings.AUTHENTICATION_BACKENDS = config.backends(settings.SIGN_ON, settings.PASSWORDS)

    apply()
    return apply
