"""Each settings page, opened before someone else's change, and what the record says of it."""

import pytest
from django.urls import reverse

from designer.actions import create_team
from designer.connections import catalog
from designer.connections.actions import limit_calls, set_cap, set_default_model
from designer.connections.models import Connection
from designer.toolshed.models import McpServer
from runs.evals.actions import add_case, change_case
from runs.evals.cases.case import Case
from runs.review.actions import retention_days, set_retention
from swarmstudio.accounts.models import AuditEntry
from tests.submissions.test_edit_form import as_sent


@pytest.fixture(autouse=True)
def as_admin(client, staff):
    client.force_login(staff)


def recorded():
    return list(AuditEntry.objects.order_by("id").values_list("actor", "action", "detail"))


def test_an_old_caps_page_keeps_the_cap_that_was_set_since(studio, page, staff, owner, teammate, console_errors):
    studio.log_in(page, staff, "/models/caps/")
    set_cap(owner, 5)
    set_cap(teammate, 6)
    page.get_by_label("teammate").fill("7")
    page.get_by_role("button", name="Save caps").click()
    page.get_by_text("Someone set this to “6.0”").wait_for()
    assert catalog.monthly_cap(teammate) == 6
    console_errors.clear()  # the refusal's status
    page.get_by_role("button", name="Save caps").click()
    page.get_by_text("Saved the caps.").wait_for()
    assert (catalog.monthly_cap(owner), catalog.monthly_cap(teammate)) == (5, 7)
    assert recorded() == [("staff", "cap", "teammate: $7.00")]


def test_an_old_connection_page_keeps_the_limit_that_was_set_since(client, model_server):
    model_server.connect()
    connection = Connection.objects.get()
    form = as_sent(client.get(f"/models/connections/{connection.name}/").text, key="a-new-key")
    limit_calls(connection, 3)
    client.post(f"/models/connections/{connection.name}/edit/", form)
    assert Connection.objects.get().max_calls == 3
    assert recorded() == [("staff", "connection", f"{connection.name}: API key")]


def test_an_old_page_keeps_the_default_model_and_the_retention_period(client, staff, model_server):
    name = model_server.connect()
    pages = {path: as_sent(client.get(path).text) for path in ("/models/", "/review/retention/")}
    set_default_model(None, name)
    set_retention(staff, 30)
    assert [client.post(path, form).status_code for path, form in pages.items()] == [302, 302]
    assert (catalog.default_model(staff), retention_days()) == (name, 30)


def test_an_old_page_of_djangos_admin_activates_nobody(client, owner):
    path = f"/admin/auth/user/{owner.pk}/change/"
    form = as_sent(client.get(path).text, username="olive")
    client.post(f"/people/{owner.pk}/active/", {"active": "no"})
    assert client.post(path, form).status_code == 302
    owner.refresh_from_db()
    assert (owner.username, owner.is_active) == ("olive", False)
    assert recorded() == [("staff", "deactivated", "owner"), ("staff", "renamed", "owner to olive")]


@pytest.mark.parametrize("typed", ["big", "{}/big", "{}/BIG"])
def test_a_price_applies_under_the_name_that_the_page_shows(client, model_server, typed):
    model_server.connect()
    Connection.objects.update(listed=["big"])
    connection = Connection.objects.get()
    price = {"model": typed.format(connection.name), "input": 1, "output": 2}
    client.post(f"/models/connections/{connection.name}/prices/", price)
    assert list(catalog.admin_prices(connection)) == ["big"]


def test_an_old_page_of_an_mcp_server_gives_nobody_their_access_back(client, owner):
    server = McpServer.objects.create(name="shop", address="shop-server")
    server.users.add(owner)
    path = reverse("toolshed:edit_server", args=[server.id])
    form = as_sent(client.get(path).text, name="store")
    server.users.clear()
    assert client.post(path, form).status_code == 302
    assert (McpServer.objects.get().name, server.users.count()) == ("store", 0)
    assert recorded() == [("staff", "mcp_server", "changed store")]


def test_an_old_page_of_a_case_keeps_a_colleagues_change(client, staff):
    team = create_team(staff, {"name": "Desk", "nodes": {"a": {"prompt": "Greet."}}})
    saved = add_case(team, Case(task="Go"))
    path = reverse("evals:case", args=[team.id, saved.id])
    form = as_sent(client.get(path).text, task="Go", name="Mine")
    change_case(saved, Case(task="Go on", required_agents=["a"]))
    client.post(path, form)
    assert team.cases.get().case.document() == {"name": "Mine", "task": "Go on", "required_agents": ["a"]}
