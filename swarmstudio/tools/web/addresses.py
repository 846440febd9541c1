"""Which hosts and addresses a tool may reach."""

import re
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from yarl import URL

from swarmstudio.engine.ports import ToolError

HOW_TO_ALLOW = "An admin can add it to the allowed hosts."

_HOST = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*|[0-9a-f:.]+")
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Older Pythons count most of the first as global. The second is a cloud's internal service on a public number.
_NOT_PUBLIC = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


def web_url(text: str) -> URL:
    try:
        url = URL(text)
    except ValueError as error:
        raise ToolError(f"{text} is not a web address: {error}") from None
    if url.scheme not in ("http", "https") or not url.raw_host:
        raise ToolError(f"{text} is not a web address: it must begin with http:// or https:// and a host.")
    return url


def is_public(address: str) -> bool:
    """Whether an IP address is on the open internet. An IPv6 address that wraps an IPv4 one is judged by that."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        wrapped = IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        return is_public(str(wrapped)) if wrapped else ip in _GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _NOT_PUBLIC)


def host_rule(typed: str) -> str:
    """`host` or `host:port` as it is stored, from that or from a whole URL. Raises ValueError."""
    mistake = ValueError("Write one host, such as api.example.com or localhost:8080.")
    try:
        url = URL(typed if "://" in typed else f"//{typed}")
        port = url.explicit_port
    except ValueError:
        raise mistake from None
    if not _HOST.fullmatch((url.raw_host or "").rstrip(".")) or url.user or url.password:
        raise mistake
    if "://" not in typed and url.path.strip("/").isdigit():  # a range, such as 10.0.0.0/8
        raise mistake
    return _host(url) if port is None else f"{_host(url)}:{port}"


def matches(url: URL, rules: Iterable[str]) -> bool:
    """A rule with no port covers every port of its host, and none of its subdomains."""
    return not {_host(url), f"{_host(url)}:{url.port}"}.isdisjoint(rules)


def why_refused(url: URL) -> str:
    host = url.host_port_subcomponent
    return f"{host} is a private, loopback or link-local address. {HOW_TO_ALLOW}"


def _host(url: URL) -> str:
    return (url.host_subcomponent or "").rstrip(".").lower()
