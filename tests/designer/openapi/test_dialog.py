"""The designer's OpenAPI dialog, and what it asks the server for."""

import json

import pytest
from playwright.sync_api import expect

from designer import actions as teams
from designer.toolshed.actions import allow_host, save_secret
from tests.designer.browser.conftest import Designer
from tests.designer.openapi.shop import SHOP

DESK = {"name": "Desk", "nodes": {"clerk": {"prompt": "You sell tea."}}}


@pytest.fixture
def post(client, owner):
    team = teams.create_team(owner, DESK)
    client.force_login(owner)
    return lambda path, **body: client.post(
        f"/teams/{team.id}/openapi/{path}", body, "application/json", headers={"accept": "application/json"}
    )


def test_a_document_is_fetched_under_the_address_rules(post, website):
    website.serve("/gone", status=404)
    assert "allowed hosts" in post("", url=website.url("/openapi.json")).text
    assert website.requests == []
    allow_host("api.test")
    assert "answered HTTP 404" in post("", url=website.url("/gone")).text
    assert "not an OpenAPI document" in post("", url=website.url("/")).text


def test_a_key_never_replaces_the_secret_of_another_host(post, owner):
    save_secret(owner, "KEY", "other.test", "the-old-value")
    assert "is for other.test" in post("key/", secret="KEY", address="https://api.test/v1", value="a-new-one").text
    post("key/", secret="LOGIN", address="https://api.test/v1", value="me:word", is_login=True)
    stored = {secret.name: (secret.host, secret.supply().value) for secret in owner.secrets.all()}
    assert stored == {"KEY": ("other.test", "the-old-value"), "LOGIN": ("api.test", "bWU6d29yZA==")}


def test_picked_operations_become_an_agents_tools_and_work(
    page, studio, owner, website, check_accessibility, console_errors
):
    allow_host("127.0.0.1")
    website.serve("/openapi.json", json.dumps(SHOP))
    website.serve("/v1/teas", "Sencha")
    designer = Designer(page, teams.create_team(owner, DESK))
    studio.log_in(page, owner, designer.team.get_absolute_url())
    designer.node("clerk").click()
    designer.pick("+ Add a tool", "From OpenAPI")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Or a file").set_input_files({"name": "a.yaml", "mimeType": "text/plain", "buffer": b"a: b"})
    expect(dialog.get_by_role("alert")).to_contain_text("not an OpenAPI document")
    console_errors.clear()  # the refusal's status
    dialog.get_by_label("URL").fill(website.url("/openapi.json", host="127.0.0.1"))
    designer.press("Read it")

    expect(dialog.get_by_label("PUT /teas/{name}")).to_be_disabled()
    dialog.get_by_label("Filter").fill("finds")
    dialog.get_by_role("checkbox").check()
    dialog.get_by_label("Filter").fill("")
    dialog.get_by_label("PATCH").check()
    dialog.get_by_label("Key (X-Api-Key)").fill("planted-shop-key")
    check_accessibility(page)
    designer.press("Add 2 tools")

    designer.press("listTeas")
    designer.field("Time limit, in seconds").fill("300")
    trial = page.get_by_role("form", name="Try the tool")
    trial.get_by_label("top").fill("3")
    designer.press("Call the tool")
    expect(trial.get_by_label("Result")).to_have_value("Sencha")
    sent = website.requests[-1]
    assert (sent.target, sent.headers["X-Api-Key"]) == ("/v1/teas?$top=3", "planted-shop-key")
    saved = designer.saved()
    assert saved["nodes"]["clerk"]["tools"] == list(saved["tools"]) == ["listTeas", "patch_teas_name"]
    assert saved["tools"]["listTeas"]["timeout"] == 300
    assert "planted-shop-key" not in json.dumps(saved)
