"""Reading routes.txt, and making its requests in such a way that none of them has a lasting effect."""

import json
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlencode

from asgiref.sync import async_to_sync
from django.apps import apps
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from tests.whole.access import bodies

PEOPLE = ("nobody", "stranger", "viewer", "editor", "owner", "staff")
# These have a token and no account. The stranger's guest has the same id as ours, with another team.
BEARERS = ("guest", "strangers_guest", "team_token")
EVERYONE = PEOPLE + BEARERS
_LOGINS = {"/login/": "in", "/admin/login/": "ad"}
# It reaches the database from another thread, which would wait for the test's transaction.
_THREADED = ("/v1/chat/completions", "/mcp")


@dataclass(frozen=True)
class Row:
    expected: dict
    changes: bool
    method: str
    path: str
    body: str = ""

    def __str__(self):
        return f"{self.method} {self.path} {self.body}".strip()

    @property
    def for_programs(self):
        return self.path.startswith(("/api/v1/", "/v1/")) or self.path in ("/metrics", "/mcp")

    def admits(self, who):
        return self.expected[who].startswith(("2", "3"))


def table():
    rows = []
    for line in Path(__file__).with_name("routes.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            words = [word for word in line.split() if word not in ("+", "|")]
            columns = EVERYONE if " | " in line else PEOPLE
            row = Row(dict(zip(columns, words, strict=False)), " + " in line, *words[len(columns) :])
            refused = "403" if row.for_programs else row.expected["nobody"]
            rows.append(replace(row, expected=dict.fromkeys(BEARERS, refused) | row.expected))
    return rows


@dataclass(frozen=True)
class Answer:
    status: str  # as the table writes it
    headers: dict
    text: str
    changed: bool


class Walker:
    def __init__(self, world):
        self._world = world
        self._client = Client(raise_request_exception=False)
        self._sessions = {name: _session(user) for name, user in world.users.items()}
        self._forms, self._json = bodies.forms(world.ids), bodies.json_bodies(world.ids)
        self._before = _stored()

    def ask(self, who, row, *, by_token=None, check_csrf=False):
        self._client.cookies.clear()
        self._client.handler.enforce_csrf_checks = check_csrf
        headers = {}
        if who in BEARERS or (who != "nobody" and (row.for_programs if by_token is None else by_token)):
            headers["Authorization"] = f"Bearer {self._world.tokens[who]}"
        elif who != "nobody":
            self._client.cookies[settings.SESSION_COOKIE_NAME] = self._sessions[who]
        threaded, writes = row.path in _THREADED, _Writes()
        with nullcontext() if threaded else transaction.atomic(), connection.execute_wrapper(writes):
            address = row.path.format(**self._world.ids)
            response = self._client.generic(row.method, address, *self._body(row), headers=headers)
            text = async_to_sync(_streamed)(response) if response.streaming else response.text
            changed = (threaded or writes.seen) and _stored() != self._before
            if not threaded:
                transaction.set_rollback(True)
        status = _LOGINS.get(response.get("Location", "").partition("?")[0], str(response.status_code))
        return Answer(status, dict(response.headers), text, changed)

    def _body(self, row):
        if row.body in self._json:
            return json.dumps(self._json[row.body]), "application/json"
        if row.body == "upload":
            return encode_multipart(BOUNDARY, {"file": SimpleUploadedFile("new.md", b"Hello.")}), MULTIPART_CONTENT
        return urlencode(self._forms[row.body], doseq=True), "application/x-www-form-urlencoded"


class _Writes:
    """Spares reading the whole database after the many requests that only read it."""

    seen = False

    def __call__(self, execute, sql, *rest):
        self.seen |= not sql.lstrip().startswith(("SELECT", "SAVEPOINT", "RELEASE", "ROLLBACK"))
        return execute(sql, *rest)


def _stored():
    """Every row, less logins and when a token was last used."""
    return {
        model: list(model._base_manager.order_by("pk").values_list(*_columns(model)))
        for model in apps.get_models(include_auto_created=True)
        if model._meta.app_label not in ("sessions", "contenttypes") and model._meta.label != "auth.Permission"
    }


def _columns(model):
    return [field.attname for field in model._meta.concrete_fields if field.name != "last_used"]


def _session(user):
    client = Client()
    client.force_login(user)
    return client.session.session_key


async def _streamed(response):
    return b"".join([part async for part in response]).decode()
