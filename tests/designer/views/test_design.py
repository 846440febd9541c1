import json
import re
from posixpath import dirname, normpath

import pytest

from designer import actions, gallery
from designer.models import Team
from tests.designer.teams import desk

BROKEN = [
    {},
    {"name": 5, "nodes": []},
    {"nodes": {"a": None, "": 3, "END": {"kind": []}}, "edges": [1, {"from": {}, "kind": {}}], "entry": ["a"]},
    {"name": "x", "nodes": {"a": {"kind": "team", "nodes": {"b": {}}, "edges": 3}}, "layout": {"a": [True, "1"]}},
    {"name": "x", "nodes": {"a": {}, "b": {}, "c": {}}, "edges": [{"from": "gone", "to": "a"}] * 4, "layout": []},
    {"name": "x", "nodes": {str(number): {} for number in range(201)}},
]


def post(client, url, **body):
    return client.post(url, body, "application/json")


@pytest.mark.parametrize("document", BROKEN)
def test_a_broken_draft_saves_and_every_page_of_it_opens(client, url, document):
    saved = post(client, f"{url}draft/", document=document, revision=1).json()
    assert saved == {"revision": 2, "published": 1, "isPublished": False}
    assert post(client, f"{url}checks/", document=document).json()["problems"][0]["severity"] == "error"
    assert post(client, f"{url}tidy/", document=document).status_code == 200
    assert "first fix this" in post(client, f"{url}placeholders/", document=document).json()["error"]["message"]
    assert post(client, f"{url}preview/", document=document, node="a").json()["error"]["code"] == "invalid_team"
    for page in ("", "yaml/", "versions/", "versions/compare/?old=1", "share/", "export.yaml"):
        assert client.get(url + page).status_code == 200, page
    assert client.get("/teams/").status_code == 200


@pytest.mark.parametrize("body", [b"{", b"\xff", b"[]", b'{"document": [], "revision": 1}', b"[" * 100_000], ids=len)
def test_a_bad_body_is_refused(client, url, body):
    assert client.post(f"{url}draft/", body, "application/json").json()["error"]["code"] == "bad_request"


def test_nodes_without_a_position_get_one_and_the_stored_draft_is_left_alone(client, url, team, owner):
    actions.save_draft(team, owner, desk() | {"layout": {"flight": [5, 7]}}, 1)
    layout = json.loads(client.get(f"{url}draft/").json()["draft"])["layout"]
    assert layout["flight"] == [5, 7] != layout["general"]
    assert Team.objects.get().document["layout"] == {"flight": [5, 7]}


def test_a_fix_comes_with_its_operations(client, url):
    problem = post(client, f"{url}checks/", document=desk() | {"entry": "generl"}).json()["problems"][0]
    assert problem["fix"]["operations"] == [{"op": "set", "place": ["entry"], "value": '"general"'}]


def test_the_preview_is_what_a_run_sends(client, url, owner, model_server, run_now):
    template = gallery.find("travel-desk")
    model_server.script("Go in May.")
    run_now(owner, template.document, "When to go?", model=model_server.connect())

    shown = post(client, f"{url}preview/", document=template.document, node="general", task="When to go?").json()

    body = model_server.requests[0].body
    assert [shown["system"], shown["user"]] == [message["content"] for message in body["messages"]]
    assert [offer["name"] for offer in shown["offers"]] == [tool["function"]["name"] for tool in body["tools"]]


def test_a_name_cannot_break_out_of_the_page(client, url, team, owner):
    actions.save_draft(team, owner, desk() | {"name": "</script><img src=x>"}, 1)
    for page in (url, f"{url}yaml/", f"{url}versions/compare/?old=1", "/teams/"):
        assert "<img src=x>" not in client.get(page).text


def test_the_designer_loads_at_most_250_kb_of_compressed_script(client, url):
    scripts = re.findall(r'<script[^>]* src="/(static/[^"]+)"', client.get(url).text)
    assert "static/js/designer.js" in scripts
    for script in scripts:
        imported = re.findall(r'(?:from|import)"(\.[^"]+\.js)"', client.get(f"/{script}").text)
        scripts += {normpath(f"{dirname(script)}/{path}") for path in imported} - set(scripts)
    sent = [client.get(f"/{script}", headers={"Accept-Encoding": "gzip"}) for script in scripts]
    assert {answer.status_code for answer in sent} == {200}
    assert sum(len(answer.content) for answer in sent) <= 250_000
