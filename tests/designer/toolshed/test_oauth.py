"""Signing in to an MCP server, against an authorization server that the test starts."""

import asyncio
from urllib.parse import urlsplit

import httpx
import pytest
from django.test import Client
from playwright.sync_api import expect

from designer.toolshed import actions, supply
from designer.toolshed.models import McpServer, OAuthRecord
from swarmstudio.engine.ports import ToolError
from swarmstudio.engine.spec import McpTool
from swarmstudio.tools.toolbox import open_toolbox
from tests.support.hosted_mcp import HostedMcp

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def hosted():
    with HostedMcp().running() as server:
        yield server


@pytest.fixture
def server(hosted):
    return actions.save_server(McpServer(name="crm", address=hosted.url, for_everyone=True), {})


def browser_of(user):
    client = Client(headers={"host": "localhost"})
    client.force_login(user)
    return client


@pytest.fixture
def admin(staff):
    return browser_of(staff)


def way_back(admin, server, **form):
    """Presses Connect and signs in. Gives the address that the browser is sent back to."""
    url = admin.post(f"/mcp-servers/{server.id}/connect/", form).context["url"]
    back = urlsplit(httpx.get(url, trust_env=False).headers["Location"])
    return f"{back.path}?{back.query}"


def visit(client, path):
    return client.get(path, follow=True).text


def whoami(user, runs=1):
    async def run(supplies):
        async with open_toolbox(supplies) as toolbox:
            return await toolbox.call("crm", McpTool(server="crm"), "whoami", {})

    async def together(supplies):
        return set(await asyncio.gather(*(run(supplies) for _ in range(runs))))

    return asyncio.run(together(supply.supplies_of(user, consented=True)))


def test_tokens_are_encrypted_redacted_and_refreshed_once_for_all_runs(admin, server, hosted, owner):
    back = way_back(admin, server)
    assert "Connected crm" in visit(admin, back)
    assert "Connected crm" in visit(admin, back)
    stored = " ".join(OAuthRecord.objects.values_list("sealed", flat=True))
    assert stored and not any(token in stored for token in hosted.access_tokens | hosted.refresh_tokens)
    assert whoami(owner) == {"You are [secret crm]"}

    hosted.access_tokens.clear()
    assert whoami(owner, runs=3) == {"You are [secret crm]"}
    assert hosted.grants == ["authorization_code", "refresh_token"]

    hosted.access_tokens.clear()
    hosted.refresh_tokens.clear()
    with pytest.raises(ToolError, match="an admin can press Connect"):
        whoami(owner)


def test_only_the_browser_that_began_a_sign_in_can_finish_it(admin, staff, server, hosted):
    back = way_back(admin, server)
    assert "different browser session" in visit(browser_of(staff), back)
    assert "unknown or expired" in visit(admin, back.replace("state=", "state=x"))
    hosted.grants_access = False
    assert "Access was not granted" in visit(admin, way_back(admin, server))
    assert hosted.grants == []
    assert not McpServer.objects.get().signed_in


def test_a_service_without_registration_takes_a_client_made_by_hand(admin, server, hosted, owner):
    hosted.registers, hosted.client_secret = False, "planted-client-secret"
    page = admin.post(f"/mcp-servers/{server.id}/connect/")
    assert f"http://localhost/mcp-servers/{server.id}/oauth/" in page.text
    client = {"issuer": page.context["registration"].issuer, "client_id": "ours", "client_secret": hosted.client_secret}
    assert hosted.client_secret not in visit(admin, way_back(admin, server, **client))
    hosted.access_tokens.clear()
    assert whoami(owner) == {"You are [secret crm]"}
    assert hosted.client_secret not in McpServer.objects.get().sealed_oauth_client


def test_a_sign_in_outlasts_an_edit_but_not_a_new_address(admin, server, hosted):
    visit(admin, way_back(admin, server))
    actions.save_server(server, {})  # as it was read before the sign-in
    assert McpServer.objects.get().signed_in
    server.address += "/v2"
    actions.save_server(server, {})
    assert not (McpServer.objects.get().signed_in or OAuthRecord.objects.exists())


def test_an_admin_connects_tests_and_disconnects(page, studio, staff, server, hosted, check_accessibility):
    studio.log_in(page, staff, "/mcp-servers/")
    page.get_by_role("button", name="Test crm").click()
    expect(page.get_by_text("it wants a sign-in")).to_be_visible()
    page.get_by_role("button", name="Connect").click()
    expect(page.get_by_text("Everyone in this studio")).to_be_visible()
    check_accessibility(page)
    page.get_by_role("link", name="Sign in at 127.0.0.1").click()
    expect(page.get_by_text("Connected crm")).to_be_visible()
    check_accessibility(page)
    page.get_by_role("button", name="Test crm").click()
    expect(page.get_by_text("whoami")).to_be_visible()

    page.goto(f"{studio.url}/mcp-servers/")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Disconnect crm").click()
    expect(page.get_by_text("Not connected")).to_be_visible()
    assert not (hosted.refresh_tokens or OAuthRecord.objects.exists())
