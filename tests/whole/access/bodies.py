"""What routes.txt sends. Each is right for its route, so that a refusal can only be about who asks."""

import json

from tests.conftest import PASSWORD
from tests.whole.access.world import CLERK, DESK, GUEST, INPUTS, MARKUP, TAG

NEW_PASSWORD = "quite another password"
TEAM = {"name": MARKUP, "description": MARKUP, "nodes": {TAG: {"prompt": MARKUP, "tools": []}, "lost": {}}}
CASES = [{"task": "Another task."}]


def forms(ids):
    return {
        "": {},
        "account": {"username": "newcomer", "password1": NEW_PASSWORD, "password2": NEW_PASSWORD},
        "password": {"old_password": PASSWORD, "new_password1": NEW_PASSWORD, "new_password2": NEW_PASSWORD},
        "named": {"name": TAG},
        "chat_form": {"origins": "https://shop.example", "daily_cost": 1, "daily_runs": 1},
        "guest_form": {"guest": GUEST},
        "address_form": {"name": "crm", "url": "https://other.test"},
        "promotion": {"admin": "yes"},
        "confirmation": {"post": "yes"},
        "pasted": {"text": json.dumps(TEAM), "revision": 2},
        "imported": {"name": "Imported", "document": json.dumps(TEAM)},
        "share_form": {"username": "colleague", "access": "edit"},
        "viewer_form": {"username": "viewer"},
        "team_form": {"team": ids["team"]},
        "first_model": {"model": "dry-run"},
        "own_default": {"own-model": "dry-run"},
        "studio_default": {"studio-model": "dry-run"},
        "caps": {"everyone": 5},
        "connection": {"name": "second", "url": ids["model_url"], "max_calls": 3},
        "price": {"input": 3, "output": 4},
        "pull": {"pull-model": "small"},
        "secret": {"name": "OTHER", "host": "api.test", "value": "another value"},
        "server": {"name": "second", "address": "/no/such/program"},
        "waiting_run": {"run": ids["waiting"]},
        "two_runs": {"run": [ids["run"], ids["failed"]]},
        "two_peoples_runs": {"run": [ids["run"], ids["colleagues_run"]]},
        "verdict_form": {"verdict": "good"},
        "period_form": {"days": 30, "confirmed": 30},
        "eval_form": {"cases": ids["case"], "versions": 1, "models": "dry-run", "repeat": 1},
        "correction_form": {"correct": f"1:{CLERK}", "example": "on"},
        "desks": {"agent": DESK, "text": f"task,desk\nHello,{DESK}"},
        "keeping": {"keep": "yes"},
        "trigger_form": {"cron": "@yearly", "timezone": "UTC", "task": "Go on.", "input:topic": "tea"},
        "webhook_form": {"webhook-url": "https://api.test/told", "webhook-events": "run.ended"},
        "channel_choice": {"tell-channel": ids["channel"], "tell-events": "run.ended"},
        "channel_form": {"name": "Other", "url": "json://api.test/told"},
        "case_form": CASES[0],
        "pasted_cases": {"text": json.dumps(CASES)},
    }


def json_bodies(ids):
    start = {"task": "Go.", "model": "dry-run", "inputs": INPUTS}
    api_start, thread = start | {"team": str(ids["team"])}, {"thread": str(ids["thread"])}
    fork = {"turn": 1, "model": "dry-run"}
    return {
        "spans": {"resourceSpans": [{"scopeSpans": [{"spans": [{"traceId": "1" * 32, "spanId": "1" * 16}]}]}]},
        "draft": {"document": TEAM, "revision": 2, "base": {}, "keep": "mine", "node": TAG},
        "openapi": {"text": "{openapi: 3.1.0, paths: {/teas: {get: {}}}}"},
        "api_key": {"secret": "TEAS", "address": "https://api.test", "value": "a-new-value"},
        "tool": {"name": "lookup", "tool": {"kind": "fixed", "reply": MARKUP}, "arguments": {}},
        "dry_start": start,
        "next_message": start | thread,
        "api_start": api_start,
        "api_start_unpublished": api_start | {"version": 2},
        "api_start_deleted": api_start | {"team": str(ids["deleted"])},
        "api_next_message": api_start | thread,
        "api_start_plain": {"team": str(ids["team"]), "task": "Go.", "inputs": INPUTS},
        "api_guests_message": {"team": str(ids["team"]), "task": "Go.", "thread": str(ids["guests_thread"])},
        "token_name": {"name": TAG},
        "guest": {"guest": GUEST},
        "push": {"file": json.dumps({"name": "Pushed", "slug": "pushed", "nodes": {"a": {"prompt": "Answer."}}})},
        "go_back": {"published": 1},
        "address": {"url": "https://other.test"},
        "team_secret": {"host": "api.test", "value": "another value"},
        "fork": fork,
        "fork_on_draft": fork | {"draft": True},
        "fork_on_version": fork | {"version": 2},
        "answer": {"id": ids["question"], "text": "No"},
        "files": {"files": {"team.json": json.dumps(TEAM)}},
        "team_file": TEAM,
        "share": {"username": "colleague"},
        "collection_share": {"can_edit": True},
        "label": {"label": "Named"},
        "verdict": {"verdict": "good"},
        "period": {"days": 30},
        "case": CASES[0],
        "correction": {"turn": 1, "next": CLERK},
        "seen": {"revision": 2},
        "description": {"model": "mock/test-model", "words": MARKUP},
        "trigger": {"kind": "webhook"},
        "pause": {"paused": True},
        "webhook": {"url": "https://api.test/told", "events": ["run.ended"]},
        "cases_file": CASES,
        "eval": {"models": ["dry-run"]},
        "eval_unpublished": {"models": ["dry-run"], "versions": [2]},
        # It is refused only once its caller has been let in.
        "chat": {
            "model": str(ids["team"]),
            "messages": [{"role": "user", "content": "Go."}],
            "response_format": {"type": "json_object"},
        },
        "chat_off": {"enabled": False},
        "chat_message": {"text": "Go."},
        "thumb": {"run": str(ids["guests_run"]), "up": True},
        "guests_waiting": {"run": str(ids["guests_waiting"])},
    }
