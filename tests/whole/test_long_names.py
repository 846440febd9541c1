"""Pages that list what people named, on a phone, when a name is one long word."""

from designer.actions import create_team, share
from designer.toolshed import consent
from designer.toolshed.actions import save_secret, save_server
from designer.toolshed.models import McpServer
from runs.models import Memory

LONG = "quarterly_refund_reconciliation_" * 2

WIDER_THAN_THEIR_BOX = """[...document.querySelectorAll("html, .card, .table-wrap")]
    .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className || box.localName)"""


def test_nothing_runs_off_the_edge(studio, page, owner, staff):
    save_secret(staff, LONG, f"{LONG}.test", "a-long-enough-value")
    save_server(McpServer(name=LONG, address=f"https://mcp.test/{LONG}"), {}, [owner])
    tools = {
        LONG: {"kind": "http", "url": f"https://api.test/?key={{secret.{LONG}}}"},
        "files": {"kind": "mcp", "server": LONG},
    }
    team = create_team(owner, {"name": LONG, "nodes": {LONG: {"tools": [*tools]}}, "tools": tools}, publish=True)
    share(team, owner, "staff", can_edit=False)
    consent.agree(staff, team.published)
    Memory.objects.create(owner=staff, team=team, key=LONG, value=LONG)

    page.set_viewport_size({"width": 375, "height": 740})
    for path in (consent.page_url(team.published), "/memory/", "/secrets/", "/mcp-servers/"):
        studio.log_in(page, staff, path)
        assert LONG in page.locator("main").inner_text()
        assert page.evaluate(WIDER_THAN_THEIR_BOX) == [], path
