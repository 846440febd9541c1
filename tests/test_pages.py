"""What all pages have in common."""

import gzip

import pytest
from django.template.loader import render_to_string
from django.test import Client

from swarmstudio.templatetags.studio import dollars, duration


def test_no_inline_script_is_allowed(client, db):
    assert "script-src 'self'" in client.get("/login/")["Content-Security-Policy"].split("; ")


def test_static_files_need_no_login_and_are_revalidated(client):
    first = client.get("/static/css/base.css")
    assert b"--agent-9" in first.content
    assert client.get("/static/css/base.css", headers={"If-None-Match": first["ETag"]}).status_code == 304


def test_static_files_are_compressed_for_a_browser_that_takes_that(client):
    path, takes = "/static/js/site.js", {"Accept-Encoding": "gzip, br"}
    plain, packed = client.get(path), client.get(path, headers=takes)
    assert gzip.decompress(packed.content) == plain.content
    assert (packed["Content-Encoding"], packed["Content-Length"]) == ("gzip", str(len(packed.content)))
    assert client.get(path, headers=takes | {"If-None-Match": packed["ETag"]}).status_code == 304
    assert client.get(path, headers=takes | {"Range": "bytes=0-9"}).content == plain.content[:10]


def test_a_refusal_is_a_page_for_people_and_json_for_scripts(client, db):
    page = client.get("/welcome/unknown/")
    assert (page.status_code, "This link has been used" in page.text) == (410, True)
    assert client.get("/welcome/unknown/", headers={"HX-Request": "true"}).json()["error"]["code"] == "link_spent"


def test_error_pages_say_what_happened(client, owner):
    client.force_login(owner)
    assert "Nothing here" in client.get("/no/such/page/").text
    assert "Only admins can open this page." in client.get("/people/").text
    assert "SWARMSTUDIO_URL" in client.get("/login/", headers={"Host": "example.com"}).text
    assert "out of date" in Client(enforce_csrf_checks=True).post("/login/").text
    assert "Something broke" in render_to_string("500.html")


@pytest.mark.parametrize(
    ("seconds", "shown"), [(None, "–"), (0.04, "0.0 s"), (9.96, "10 s"), (59.6, "1 min 0 s"), (3725, "1 h 2 min")]
)
def test_durations(seconds, shown):
    assert duration(seconds) == shown


@pytest.mark.parametrize(("cost", "shown"), [(None, "–"), (0, "$0.00"), (1e-6, "<$0.0001"), (0.0123, "$0.0123")])
def test_a_small_or_unknown_cost_never_reads_as_nothing(cost, shown):
    assert dollars(cost) == shown
