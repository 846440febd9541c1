import copy

import pytest
from playwright.sync_api import expect

from designer import actions


class Designer:
    """The designer's page, as a person works it."""

    def __init__(self, page, team):
        self.page, self.team = page, team
        self.form = page.get_by_role("region", name="Form")
        self.checks = page.get_by_role("list", name="Checks")

    def node(self, name):
        return self.page.get_by_role("region", name="Canvas").get_by_role("group", name=name, exact=True)

    def label(self, source, target):
        return self.page.get_by_role("button", name=f" from {source} to {target}:")

    def field(self, label):
        return self.form.get_by_label(label, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def pick(self, picker, choice):
        self.press(picker)
        self.page.get_by_role("group", name="Choices").get_by_role("button", name=choice).click()

    def unfold(self, title):
        self.form.locator("details:not([open]) > summary", has_text=title).click()

    def drag(self, grip, to):
        grip.hover()
        self.page.mouse.down()
        self.page.mouse.move(*to, steps=4)
        self.page.mouse.up()

    def connect(self, source, target):
        self.drag(self.node(source).locator(".react-flow__handle"), middle(self.node(target)))

    def saved(self):
        """The draft on the server, once the page says that it is there."""
        expect(self.page.locator("#save-badge")).to_have_text("Draft, saved")
        self.team.refresh_from_db()
        return self.team.document


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def without_layout(team):
    team = copy.deepcopy(team)
    team.pop("layout", None)
    team["nodes"] = {name: without_layout(node) if "nodes" in node else node for name, node in team["nodes"].items()}
    return team


@pytest.fixture
def design(studio, page, owner):
    """`design(document)` makes a team and opens it."""

    def open_team(document, query=""):
        team = actions.create_team(owner, document)
        studio.log_in(page, owner, team.get_absolute_url() + query)
        return Designer(page, team)

    return open_team
