"""What a client can make a real server hold before it has logged in."""

import socket
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import httpx
from django.urls import reverse

from swarmstudio.web import body_limits
from tests.support.studio import ROOT

MEGABYTE = b"x" * 1_000_000


def test_a_body_past_the_limit_is_refused_before_it_has_arrived(studio, owner):
    for path, expect in (("/api/v1/runs", None), ("/v1/chat/completions", "100-continue"), ("/login/", None)):
        with closing(HTTPConnection("127.0.0.1", studio.port, timeout=60)) as announced:
            announced.request("POST", path, headers={"Content-Length": 10**9} | ({"Expect": expect} if expect else {}))
            assert announced.getresponse().status == 413

    with closing(HTTPConnection("127.0.0.1", studio.port, timeout=60)) as unfinished:
        unfinished.request("POST", "/api/v1/runs", headers={"Transfer-Encoding": "chunked"})
        for _ in range(9):
            unfinished.send(b"%x\r\n%s\r\n" % (len(MEGABYTE), MEGABYTE))
        assert unfinished.getresponse().status == 413

    with studio.api(owner) as api:
        refused = api.post("/api/v1/runs", content=MEGABYTE * 30)
        assert (refused.status_code, refused.json()["error"]["code"]) == (413, "too_large")
        assert "8 MB" in refused.json()["error"]["message"]
        assert api.post("/api/v1/teams", content=iter([b"name: Small\n", b"nodes: {a: {}}\n"])).status_code == 201


def test_a_route_may_state_a_limit_of_its_own(monkeypatch):
    monkeypatch.setattr(body_limits, "_allowed", {})
    body_limits.allow("accounts:tokens", 25_000_000)
    assert body_limits.for_target(reverse("accounts:tokens") + "?x=1") == 25_000_000
    assert {body_limits.for_target(other) for other in ("/login/", "/nowhere", "//[")} == {body_limits.usual()}


def test_idle_connections_make_way_for_new_ones(make_studio):
    studio = make_studio(start=False)
    studio.program = ("sh", "-c", 'ulimit -n 256; exec "$@"', "sh", sys.executable, str(ROOT / "manage.py"))
    studio.start()
    with ExitStack() as held:
        idle = [held.enter_context(socket.create_connection(("127.0.0.1", studio.port), 60)) for _ in range(400)]
        for slow in idle[-20:]:
            slow.sendall(b"GET / HTTP/1.1\r\nHo")
        assert httpx.get(f"{studio.url}/login/", timeout=30, trust_env=False).status_code == 200
