"""Address ranges are judged here by the pure functions alone. Nothing in this file opens a connection."""

import pytest
from yarl import URL

from swarmstudio.tools.web.addresses import host_rule, is_public, matches

NOT_PUBLIC = """
    127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.0.1 100.64.0.1 192.0.0.192
    168.63.129.16 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd12::1 fec0::1
    ff02::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1:: 2001::1
"""
PUBLIC = "93.184.216.34 172.32.0.1 100.128.0.1 2606:2800:220:1::1 ::ffff:93.184.216.34 64:ff9b::93.184.216.34"


def test_only_addresses_on_the_open_internet_are_public():
    assert [address for address in (NOT_PUBLIC + PUBLIC).split() if is_public(address)] == PUBLIC.split()


@pytest.mark.parametrize(
    ("typed", "rule"),
    [
        ("API.Example.com", "api.example.com"),
        ("https://api.example.com/v1?x=1", "api.example.com"),
        ("api.example.com.", "api.example.com"),
        ("localhost:8080", "localhost:8080"),
        ("[::1]:8080", "[::1]:8080"),
        ("bücher.example", "xn--bcher-kva.example"),
    ],
)
def test_typed_host_is_stored_in_one_spelling(typed, rule):
    assert host_rule(typed) == rule


@pytest.mark.parametrize(
    "typed", ["*.example.com", "a b", "a:port", "a:99999", "/path", "me@example.com", "10.0.0.0/8"]
)
def test_what_is_not_one_host_is_refused(typed):
    with pytest.raises(ValueError, match="one host"):
        host_rule(typed)


@pytest.mark.parametrize(
    ("url", "rule", "expected"),
    [
        ("https://API.example.com.:8443/x", "api.example.com", True),
        ("https://api.example.com/", "api.example.com:443", True),
        ("http://[::1]:8080/", "[::1]:8080", True),
        ("http://api.example.com/", "api.example.com:443", False),
        ("https://sub.api.example.com/", "api.example.com", False),
        ("https://api.example.com.other.test/", "api.example.com", False),
        ("https://api.example.com@other.test/", "api.example.com", False),
    ],
)
def test_rule_covers_its_own_host_only(url, rule, expected):
    assert matches(URL(url), [rule]) is expected
