"""Guests attach files if the owner lets them, and download what their own runs made."""

import base64
import json
from pathlib import Path

import openai
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from designer.actions import create_team
from runs.chat.actions import set_chat
from runs.chat.models import TeamChat
from runs.guests.tokens import issue_guest_token
from runs.models import Run, StoredFile
from runs.store import files
from tests.runs.api.conftest import error
from tests.runs.chat.test_setup_and_limits import Visitor
from tests.support.model_server import Say, call
from tests.support.runs import finish

pytestmark = pytest.mark.django_db(transaction=True)

CLERK = {"name": "Clerk", "nodes": {"clerk": {"prompt": "You file.", "tools": ["save_file"]}}}


def clerk(seen):
    if seen.messages[-1]["role"] == "tool":
        return "Here it is."
    code = "4711" if "4711" in json.dumps(seen.messages) else "unknown"
    return Say(call("save_file", name="reply.html", content=f"<b>{code}</b>"))


@pytest.fixture
def chat(owner, model_server):
    model_server.answer(clerk)
    model_server.connect(default=True)
    return set_chat(create_team(owner, CLERK, publish=True), owner, enabled=True)


def attach(visitor, data=b"The code is 4711.", **fields):
    form = {"text": "", "new_thread": "true", "files": SimpleUploadedFile("code.txt", data)} | fields
    return visitor.client.post(visitor.url + "messages", form, headers=visitor.headers)


def test_attaching_is_off_at_first_and_then_keeps_to_the_guests_limits(chat, owner, settings):
    visitor, settings.GUEST_FILE_QUOTA_MB = Visitor(chat), 1
    assert error(attach(visitor))[0] == 400
    set_chat(chat.team, owner, attachments=True, daily_runs=2)
    assert attach(visitor, bytes(600_000), key="a").json() == attach(visitor, bytes(600_000), key="a").json()
    refusals = [attach(visitor, bytes(600_001)), attach(visitor, b""), attach(visitor, new_thread="false")]
    assert [answer.json()["error"]["code"] for answer in refusals] == ["guest_quota", "empty_file", "files_must_wait"]
    assert TeamChat.objects.get().runs == StoredFile.objects.count() == 1
    assert [attach(visitor).status_code for _ in range(2)] == [200, 429]


def test_a_guest_downloads_only_what_their_own_completed_run_saved(chat, owner):
    set_chat(chat.team, owner, attachments=True)
    mine, other = Visitor(chat), Visitor(chat)

    def get(visitor, id):
        return visitor.client.get(f"{visitor.url}file?id={id}", headers=visitor.headers)

    run = Run.objects.get(id=attach(mine).json()["run"])
    early = files.make(run, files.NewFile("reply.html", b"A draft."))
    assert get(mine, early.key).status_code == 404
    finish(run)
    returned = files.make(run, files.NewFile("crm.png", b"A tool's result."), returned=True)
    [exchange] = mine.exchanges()
    [made] = exchange["files"]
    assert (exchange["attachments"], made["name"]) == (["code.txt"], "reply.html")
    got = get(mine, made["id"])
    assert (got.content, got["Content-Type"]) == (b"<b>4711</b>", "application/octet-stream")
    refused = [get(other, made["id"]), get(mine, returned.key), get(mine, early.key), get(mine, "x")]
    assert [answer.status_code for answer in refused] == [404] * 4


def test_a_guest_token_sends_and_downloads_files_with_an_openai_client(studio, chat, owner):
    mine, other = (
        openai.OpenAI(base_url=f"{studio.url}/v1", api_key=issue_guest_token(chat.team, owner, guest, {})[0])
        for guest in ("one", "two")
    )

    def send(client, file, **options):
        messages = [{"role": "user", "content": [{"type": "file", "file": file}]}]
        return client.chat.completions.create(model=str(chat.team_id), messages=messages, **options)

    code = {"filename": "code.txt", "file_data": base64.b64encode(b"It is 4711.").decode()}
    with pytest.raises(openai.BadRequestError, match="only text"):
        send(mine, code)
    set_chat(chat.team, owner, attachments=True)
    for reply in (send(mine, code), list(send(mine, code, stream=True))[-1]):
        [made] = reply.files
        assert mine.files.content(made["id"]).content == b"<b>4711</b>"
    with pytest.raises(openai.NotFoundError):
        other.files.content(made["id"])
    with pytest.raises(openai.BadRequestError, match="file_id"):
        send(other, {"file_id": made["id"]})


def test_a_guest_attaches_and_downloads_in_the_chat(studio, chat, owner, page, check_accessibility):
    studio.log_in(page, owner, f"/teams/{chat.team_id}/use/")
    page.get_by_label("Guests may attach files").check()
    page.get_by_role("button", name="Save the chat").click()
    expect(page.get_by_text("Saved the chat")).to_be_visible()
    page.goto(studio.url + chat.get_absolute_url())
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Attach files").click()
    chosen = {"code.txt": b"It is 4711.", "wrong.txt": b"No.", "large.bin": bytes(9_000_000)}
    chooser.value.set_files([{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in chosen.items()])
    page.get_by_role("button", name="Remove wrong.txt").click()
    page.get_by_role("button", name="Send", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download reply.html").click()
    assert Path(download.value.path()).read_bytes() == b"<b>4711</b>"
    expect(page.get_by_text("Attached: code.txt, large.bin")).to_be_visible()
    check_accessibility(page)
