import shlex

import pytest
from django.core import serializers

from designer.toolshed.actions import allow_host, save_server
from designer.toolshed.models import AllowedHost, McpServer
from designer.toolshed.supply import server_names, server_of, supplies_of
from swarmstudio.tools.supplies import HttpServer, StdioServer
from tests.support.mcp_server import COMMAND

TOKEN = "planted-server-token"
SHOP = {"name": "shop", "address": "shop-server --root 'our files'", "credentials": f"TOKEN={TOKEN}\n\nREGION = a=b"}


@pytest.fixture
def admin(client, staff):
    client.force_login(staff)
    return client


def test_servers_credentials_are_stored_encrypted_and_never_shown(admin, staff):
    admin.post("/mcp-servers/new/", SHOP)
    server = McpServer.objects.get()
    pages = admin.get("/mcp-servers/").text + admin.get(f"/mcp-servers/{server.id}/").text
    assert "REGION" in pages
    assert TOKEN not in pages + serializers.serialize("json", [server])
    assert supplies_of(staff, True).servers == {
        "shop": StdioServer(("shop-server", "--root", "our files"), {"TOKEN": TOKEN, "REGION": "a=b"})
    }


def test_editing_keeps_replaces_and_removes_stored_values(admin):
    server = save_server(McpServer(name="shop", address="https://shop.test/mcp"), {"A": "1", "B": "2", "C": "3"})
    form = {"name": "shop", "address": server.address, "credentials": "b: Bearer new", "forget": ["C"]}
    admin.post(f"/mcp-servers/{server.id}/", form)
    assert server_of(McpServer.objects.get()) == HttpServer(server.address, {"A": "1", "b": "Bearer new"})


@pytest.mark.parametrize(
    ("address", "kept"),
    [("https://shop.test/v2", {"A": "1"}), ("https://other.test/mcp", {}), ("http://shop.test/mcp", {}), ("shop", {})],
)
def test_stored_values_do_not_follow_a_server_to_another_host(admin, address, kept):
    server = save_server(McpServer(name="shop", address="https://shop.test/mcp"), {"A": "1"})
    admin.post(f"/mcp-servers/{server.id}/", {"name": "shop", "address": address})
    assert McpServer.objects.get(address=address).credentials() == kept


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "taken"}, "Another server has this name"),
        ({"address": "run 'unclosed"}, "No closing quotation"),
        ({"address": "https://me:word@shop.test/"}, "hidden Authorization header"),
        ({"address": "https://"}, "no host"),
        ({"credentials": f"A=1\n{TOKEN}"}, "Line 2"),
    ],
)
def test_mistake_in_a_server_is_named_without_showing_its_credentials(admin, change, cause):
    save_server(McpServer(name="taken", address="taken"), {})
    answer = admin.post("/mcp-servers/new/", SHOP | change)
    assert answer.status_code == 400
    assert cause in answer.text
    assert "again" in answer.context["form"].errors["credentials"][0]
    assert TOKEN not in answer.text


def test_admin_says_who_may_use_a_server(admin, staff, owner, stranger):
    admin.post("/mcp-servers/new/", {"name": "admins", "address": "a"})
    admin.post("/mcp-servers/new/", {"name": "chosen", "address": "b", "for_everyone": "False", "users": [owner.id]})
    admin.post("/mcp-servers/new/", {"name": "all", "address": "c", "for_everyone": "True", "users": [owner.id]})
    assert server_names(staff) == {"admins", "chosen", "all"}
    assert server_names(owner) == {"chosen", "all"}
    assert list(supplies_of(stranger, True).servers) == ["all"]


def test_test_button_lists_the_tools(admin):
    server = save_server(McpServer(name="shop", address=shlex.join(COMMAND)), {})
    page = admin.post(f"/mcp-servers/{server.id}/test/").text
    assert "<b>add</b>(a, b)" in page
    assert "Adds two numbers." in page


def test_test_button_says_why_a_server_does_not_start(admin, tmp_path):
    server = save_server(McpServer(name="shop", address=str(tmp_path / "absent")), {})
    assert "No such file" in admin.post(f"/mcp-servers/{server.id}/test/").text
    admin.post(f"/mcp-servers/{server.id}/delete/")
    assert not McpServer.objects.exists()


def test_host_is_allowed_for_everyone_until_it_is_removed(admin, owner):
    assert admin.post("/allowed-hosts/", {"host": "10.0.0.0/8"}).status_code == 400
    admin.post("/allowed-hosts/", {"host": "Wiki.test:8080"})
    assert supplies_of(owner, True).allowed_hosts == {"wiki.test:8080"}
    admin.post(f"/allowed-hosts/{AllowedHost.objects.get().id}/delete/")
    assert supplies_of(owner, True).allowed_hosts == set()


def test_servers_and_hosts_are_for_admins_only(client, owner):
    server = save_server(McpServer(name="shop", address="shop"), {}, [owner])
    client.force_login(owner)
    paths = ["/mcp-servers/", "/mcp-servers/new/", "/allowed-hosts/", f"/allowed-hosts/{allow_host('a').id}/delete/"]
    paths += [f"/mcp-servers/{server.id}/{rest}" for rest in ("", "test/", "delete/")]
    assert {request(path).status_code for path in paths for request in (client.get, client.post)} == {403}
