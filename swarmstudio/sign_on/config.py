"""The `SWARMSTUDIO_OIDC_` variables. The settings read them, so this imports no model."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from swarmstudio import environment
from swarmstudio.environment import BadVariable

_PREFIX = "SWARMSTUDIO_OIDC_"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Anyone can make an account at these, so having one says nothing about a person.
_OPEN_TO_ALL = (
    "https://accounts.google.com",
    "https://appleid.apple.com",
    "https://codeberg.org",
    "https://gitlab.com",
    "https://huggingface.co",
    "https://login.microsoftonline.com/9188040d-6c67-4c5b-b112-36a304b66dad/v2.0",  # personal accounts
    "https://login.salesforce.com",
    "https://slack.com",
)


@dataclass(frozen=True)
class SignOnConfig:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    name: str = "single sign-on"
    scopes: str = "openid email profile"
    groups_claim: str = "groups"
    domains: frozenset[str] = frozenset()
    groups: frozenset[str] = frozenset()
    admin_groups: frozenset[str] = frozenset()
    admins: frozenset[str] = frozenset()

    @property
    def decides_admins(self) -> bool:
        return bool(self.admin_groups or self.admins)


def read() -> SignOnConfig | None:
    required = {name: _text(name) for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")}
    if not any(required.values()):
        return None
    if missing := [_PREFIX + name for name, value in required.items() if not value]:
        raise BadVariable(f"Single sign-on also needs {' and '.join(missing)}.")
    config = SignOnConfig(
        issuer=_issuer(required["ISSUER"]),
        client_id=required["CLIENT_ID"],
        client_secret=required["CLIENT_SECRET"],
        name=_text("NAME") or SignOnConfig.name,
        scopes=" ".join(dict.fromkeys([*SignOnConfig.scopes.split(), *_text("SCOPES").replace(",", " ").split()])),
        groups_claim=_text("GROUPS_CLAIM") or SignOnConfig.groups_claim,
        domains=frozenset(domain.lower().lstrip("@") for domain in _list("DOMAINS")),
        groups=_list("GROUPS"),
        admin_groups=_list("ADMIN_GROUPS"),
        admins=frozenset(address.lower() for address in _list("ADMINS")),
    )
    if config.issuer in _OPEN_TO_ALL and not (config.domains or config.groups):
        raise BadVariable(
            f"Anyone can have an account at {config.issuer}. Say who may log in, with {_PREFIX}DOMAINS or "
            f"{_PREFIX}GROUPS."
        )
    return config


def passwords_are_on(config: SignOnConfig | None) -> bool:
    value = environment.text("SWARMSTUDIO_PASSWORDS").lower() or "on"
    if value not in ("on", "off"):
        raise BadVariable(f"SWARMSTUDIO_PASSWORDS must be on or off, not {value!r}.")
    if value == "off" and config is None:
        raise BadVariable(f"With SWARMSTUDIO_PASSWORDS=off nobody could log in. Set {_PREFIX}ISSUER too.")
    return value == "on"


def backends(config: SignOnConfig | None, passwords: bool) -> list[str]:
    """A login lasts only while its backend is listed, so turning a way in off ends the logins that used it."""
    by_password = ["django.contrib.auth.backends.ModelBackend"] if passwords else []
    by_provider = ["swarmstudio.sign_on.backend.SignOnBackend"] if config else []
    return ["axes.backends.AxesStandaloneBackend", *by_password, *by_provider]


def _text(name: str) -> str:
    return environment.text(_PREFIX + name)


def _list(name: str) -> frozenset[str]:
    return frozenset(filter(None, map(str.strip, _text(name).split(","))))


def _issuer(address: str) -> str:
    try:
        url = urlsplit(address)
        is_private = bool(url.hostname) and (
            url.scheme == "https" or (url.scheme == "http" and url.hostname in _LOOPBACK)
        )
    except ValueError:
        is_private = False
    if not is_private:
        raise BadVariable(f"{_PREFIX}ISSUER must be an https address, or on this machine, not {address!r}.")
    return address.removesuffix("/.well-known/openid-configuration").rstrip("/")
