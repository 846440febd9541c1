"""Every route, as everyone, against routes.txt."""

from collections import defaultdict
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from django.contrib.auth.models import User
from django.urls import URLResolver, get_resolver, resolve

from tests.whole.access.walking import BEARERS, EVERYONE, PEOPLE, Walker, table
from tests.whole.access.world import OF_A_GUEST, OF_A_RUN, OF_STAFF, OF_THE_OWNER, OF_THE_TEAM

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
READERS = {
    OF_THE_TEAM: {"viewer", "editor", "owner", "staff", "team_token"},
    OF_A_GUEST: {"guest", "editor", "owner", "staff", "team_token"},
    OF_A_RUN: {"owner", "staff"},
    OF_THE_OWNER: {"owner", "staff"},
    OF_STAFF: {"staff"},
}


def every_route(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + (str(pattern.pattern).removeprefix("^") if prefix else str(pattern.pattern))
        yield from every_route(pattern.url_patterns, route) if isinstance(pattern, URLResolver) else [route]


def by_route(world):
    rows = defaultdict(list)
    for row in table():
        rows[resolve(row.path.format(**world.ids).partition("?")[0]).route].append(row)
    return rows


class Scripts(HTMLParser):
    """Finds what a user's text turned into an element, and script that is not in a file of ours."""

    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        inline = tag == "script" and given.get("type") != "application/json" and not given.get("src")
        loaded = tag == "img" and "planted" in given.get("src", "")
        if inline or loaded or any(name == "data-planted" or name.startswith("on") for name in given):
            self.found.append(self.get_starttag_text())


def faults(world, who, row, answer):
    if answer.status != row.expected[who]:
        yield f"answers {answer.status}, not {row.expected[who]}"
    elif answer.changed != (row.changes and row.admits(who)):
        yield "changes the database" if answer.changed else "changes nothing"
    shown = f"{answer.headers} {answer.text}"
    yield from (f"shows {word}" for word, readers in READERS.items() if word in shown and who not in readers)
    yield from (f"shows {credential}" for credential in world.credentials if credential in shown)
    if answer.headers.get("Content-Type", "").startswith(("text/html", "image/svg")):
        yield from (f"has {tag}" for tag in Scripts(answer.text).found)
    if "script-src 'self'" not in answer.headers["Content-Security-Policy"].split("; "):
        yield "allows other script"


@pytest.mark.timeout(600)
def test_each_person_gets_what_the_table_says_and_no_more(world):
    assert set(every_route(get_resolver().url_patterns)) - set(by_route(world)) == set(), "Add these to routes.txt."
    walker = Walker(world)
    found = [
        f"{row}, as {who}: {fault}"
        for row in table()
        for who in EVERYONE
        for fault in faults(world, who, row, walker.ask(who, row))
    ]
    assert not found, "\n".join(found)


def test_a_method_that_the_table_leaves_out_does_nothing_and_lets_nobody_else_in(world):
    walker, found = Walker(world), []
    for rows in by_route(world).values():
        admitted = [who for who in (*BEARERS, *PEOPLE) if any(row.admits(who) for row in rows)]
        for method in sorted(set(METHODS) - {row.method for row in rows}):
            row = replace(rows[0], method=method)
            insider = admitted[-1] if admitted else "staff"
            if (answer := walker.ask(insider, row)).status == "405":
                continue
            if answer.changed or answer.status == "500" or (row.for_programs and answer.status != "404"):
                found.append(f"{row} is not in routes.txt, and answers {insider} with {answer.status}")
            for who in {"nobody", "stranger", "viewer", *BEARERS} - set(admitted):
                if (answer := walker.ask(who, row)).changed or answer.status.startswith(("2", "5")):
                    found.append(f"{row} lets {who} in")
    assert not found, "\n".join(found)


def test_another_site_cannot_use_a_login_and_a_token_opens_no_page(world):
    walker, found = Walker(world), []
    for row in table():
        who = next((who for who in reversed(PEOPLE) if row.admits(who)), "owner")
        refused = row.expected["nobody"] if row.path.startswith(("/chat/", "/hooks/")) else "403"
        if row.method != "GET" and (answer := walker.ask(who, row, by_token=False, check_csrf=True)).status != refused:
            found.append(f"{row} answers {answer.status} with no CSRF token")
        if not row.for_programs and (answer := walker.ask(who, row, by_token=True)).status != row.expected["nobody"]:
            found.append(f"{row} answers a token with {answer.status}")
    assert not found, "\n".join(found)


def test_a_deactivated_user_is_nobody(world):
    walker = Walker(world)
    # Straight in the database, so that their logins and tokens are still there.
    User.objects.update(is_active=False)
    answers = {
        f"{row}, as {who}": (
            walker.ask(who, row).status,
            "404" if row.path.startswith("/chat/") else row.expected["nobody"],
        )
        for row in table()
        for who in ("owner", "staff", "guest", "team_token")
    }
    assert {request: pair for request, pair in answers.items() if pair[0] != pair[1]} == {}
