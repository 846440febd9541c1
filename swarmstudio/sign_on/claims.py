"""What the provider says about a person, and what the studio's rules make of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from swarmstudio.errors import Refused
from swarmstudio.sign_on.config import SignOnConfig
from swarmstudio.text import storable


@dataclass(frozen=True)
class Claims:
    subject: str
    address: str  # in lower case, and empty unless the provider verified it
    nickname: str  # which the person may have chosen, so it proves nothing
    groups: frozenset[str]

    @classmethod
    def read(cls, config: SignOnConfig, id_token: Mapping[str, Any], user_info: Mapping[str, Any]) -> Self:
        subject = id_token["sub"]
        if not (isinstance(subject, str) and 0 < len(subject) <= 255 and subject == storable(subject)):
            raise Refused("The provider's answer does not say who you are.", 502, "sign_on_failed")
        both = {**user_info, **id_token}
        return cls(
            subject=subject,
            address=_verified_address(id_token) or _verified_address(user_info),
            nickname=str(both.get("preferred_username") or both.get("email") or ""),
            groups=_groups(id_token, config.groups_claim) | _groups(user_info, config.groups_claim),
        )

    def is_admin(self, config: SignOnConfig) -> bool:
        return bool(self.groups & config.admin_groups) or self.address in config.admins

    def refusal(self, config: SignOnConfig) -> str | None:
        """Why this person may not log in, if that is so."""
        if config.domains and not self.address:
            return "The provider has not verified your email address, and this studio lets people in by its domain."
        if config.domains and self.address.rpartition("@")[2] not in config.domains:
            return f"{self.address} is not in a domain that may use this studio."
        if config.groups and not (self.groups & config.groups or self.is_admin(config)):
            if self.groups:
                return "You are in no group that may use this studio."
            return f"This studio lets people in by group, and the provider sent none in `{config.groups_claim}`."
        return None


def _verified_address(claims: Mapping[str, Any]) -> str:
    """Some providers send the flag as text. Microsoft Entra sends `xms_edov` in its place."""
    flag, address = claims.get("email_verified", claims.get("xms_edov")), claims.get("email")
    if not (flag is True or flag == "true") or not isinstance(address, str):
        return ""
    # Outside ASCII, two different addresses can have the same lower case.
    is_plain = address.isascii() and address.isprintable() and address.count("@") == 1 and len(address) <= 254
    return address.lower() if is_plain else ""


def _groups(claims: Mapping[str, Any], name: str) -> frozenset[str]:
    """The name is a claim's own, which may be a URL, or else a path such as `realm_access.roles`."""
    found: Any = claims
    for key in [name] if name in claims else name.split("."):
        found = found.get(key) if isinstance(found, Mapping) else None
    listed = found if isinstance(found, list | dict) else [found]
    return frozenset(group for group in listed if isinstance(group, str))
