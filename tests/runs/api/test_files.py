"""Files go in with a task, reach the agents that see it, and go with their runs."""

import asyncio
import base64
import json
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from designer.actions import create_team
from runs import actions
from runs.access import Guest
from runs.api.chat.request import ChatRequest
from runs.guests.erasing import erase_guest
from runs.models import Run, StoredFile
from runs.store import files, log
from runs.store.files import NewFile
from runs.worker.run_files import RunFiles
from swarmstudio import readers
from swarmstudio.content import store as content
from swarmstudio.content.models import Content
from swarmstudio.engine.forks import Change
from swarmstudio.errors import Refused
from swarmstudio.redaction import Redactor
from swarmstudio.tools.files import keep
from tests.runs.api.conftest import Api, error
from tests.support.documents import image, pdf
from tests.support.model_server import Fail, Say, call, delegate, handoff
from tests.support.runs import finish

PNG = image()
ENCODED = base64.b64encode(PNG).decode()
PICTURE, NOTES = NewFile("shot.png", PNG), NewFile("notes.txt", b"The code is 4711.")
ALONE = {"name": "Alone", "nodes": {"a": {"prompt": "You are a."}}}
PAIR = {"name": "Pair", "nodes": {"a": {"prompt": "You are a."}, "b": {"prompt": "You are b."}}}


def upload(api, name, data):
    return api.client.post("/api/v1/files", {"file": SimpleUploadedFile(name, data)})


def sent(model_server, index):
    return json.dumps(model_server.requests[index].body)


def test_an_upload_follows_a_handoff_and_goes_with_its_run(transactional_db, api, model_server):
    model_server.script(Say("Over.", handoff("b")), "Done.")
    ids = [upload(api, *file).json()["id"] for file in (("terms.pdf", pdf("Refunds take 9 days.")), ("a.png", PNG))]
    body = {"team": api.team(), "task": "Read.", "files": ids, "model": model_server.connect()}
    run = api.post("/runs", body).json()
    finish(Run.objects.get(id=run["id"]))
    assert [(file["id"], file["name"]) for file in run["attachments"]] == [(ids[0], "terms.pdf"), (ids[1], "a.png")]
    for index in (0, 1):
        assert "Refunds take 9 days." in sent(model_server, index)
        assert f"data:image/png;base64,{ENCODED}" in sent(model_server, index)
    stored = "".join(log.lines(run["id"]))
    assert ENCODED not in stored
    assert f"[file {ids[1]}]" in stored

    assert api.get(f"/files/{ids[1]}").content == PNG
    stranger = Api(User.objects.create_user("stranger"))
    assert error(stranger.get(f"/files/{ids[1]}")) == (404, "not_found")
    assert error(stranger.post("/runs", body | {"team": stranger.team()})) == (404, "not_found")
    api.delete(f"/runs/{run['id']}")
    assert error(api.get(f"/files/{ids[1]}")) == (404, "not_found")
    assert not Content.objects.exists()


def test_a_page_is_served_only_to_be_saved(db, api):
    answer = api.get(f"/files/{upload(api, 'page.html', b'<script>go()</script>').json()['id']}")
    assert answer["Content-Type"] == "application/octet-stream"
    assert answer["Content-Disposition"] == 'attachment; filename="page.html"'
    assert answer["X-Content-Type-Options"] == "nosniff"
    assert "sandbox" in answer["Content-Security-Policy"].split("; ")


def test_limits(db, api, settings):
    assert error(upload(api, "big.bin", bytes(25_000_001))) == (413, "too_large")
    assert error(upload(api, "empty.txt", b"")) == (400, "empty_file")
    settings.FILE_QUOTA_MB = 1
    first = upload(api, "a.bin", bytes(600_000)).json()["id"]
    assert upload(api, "same.bin", bytes(600_000)).status_code == 201
    assert error(upload(api, "b.bin", bytes(600_001))) == (413, "quota")
    start = {"team": api.team(), "task": "Go.", "model": "dry-run"}
    assert error(api.post("/runs", start | {"files": [first] * 21})) == (413, "too_large")
    assert error(api.post("/runs", start | {"files": ["nonsense"]})) == (404, "not_found")
    assert api.post("/runs", start | {"files": [first]}).status_code == 201
    StoredFile.objects.update(created=timezone.now() - timedelta(days=2))
    files.delete_unused()
    assert [str(row.key) for row in StoredFile.objects.all()] == [first]


def test_a_guest_has_a_quota_and_is_erased_with_their_files(db, owner, settings, model_server):
    model_server.connect(default=True)
    settings.GUEST_FILE_QUOTA_MB = 1
    team = create_team(owner, ALONE, publish=True)

    def send(guest, size):
        actions.start_team_run(Guest(team, guest), "Look.", source="api", files=[NewFile("a.bin", bytes(size))])

    send("one", 600_000)
    with pytest.raises(Refused, match="guest's files would take more than the quota of 1 MB"):
        send("one", 600_001)
    send("two", 600_002)
    assert Run.objects.count() == 2
    erase_guest(team, owner, "one")
    assert [row.size for row in StoredFile.objects.all()] == [600_002]
    assert not Content.objects.filter(digest=content.digest_of(bytes(600_000))).exists()


@pytest.mark.parametrize(
    ("provider", "part"),
    [
        ("anthropic", {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": ENCODED}}),
        ("azure", {"type": "input_image", "image_url": f"data:image/png;base64,{ENCODED}", "detail": "auto"}),
        ("ollama", [ENCODED]),
    ],
    ids=["anthropic", "responses", "ollama"],
)
def test_an_image_is_sent_in_each_format(run_now, owner, model_server, provider, part):
    model_server.script("A cat.")
    run = run_now(owner, ALONE, files=[PICTURE], model=model_server.connect(provider=provider))
    assert run.output == "A cat.", run.message
    assert json.dumps(part) in sent(model_server, -1)
    assert ENCODED not in "".join(log.lines(run.id))


@pytest.mark.parametrize(
    ("refusal", "tries_the_next"), [("image input is not supported", False), ("Could not process image", True)]
)
def test_a_model_that_refuses_an_image_is_told_so(run_now, owner, model_server, refusal, tries_the_next):
    model_server.script(Fail(400, refusal), "I cannot see it.", "Next.")
    model = model_server.connect()
    run = run_now(owner, ALONE, files=[PICTURE], model=model)
    assert run.output == "I cannot see it."
    assert ENCODED not in sent(model_server, 1)
    assert "You cannot see these images, so say so if they matter: shot.png" in sent(model_server, 1)
    assert any("image" in event.error for event in log.select(run.id, type="model_failed"))
    run_now(owner, ALONE, files=[PICTURE], model=model)
    assert (ENCODED in sent(model_server, 2)) == tries_the_next


def test_a_model_known_to_take_no_images_is_sent_none(run_now, owner, model_server):
    model_server.vision = False
    model_server.script("I cannot see it.")
    run = run_now(owner, ALONE, files=[PICTURE], model=model_server.connect(provider="ollama"))
    assert ENCODED not in sent(model_server, 0)
    assert "shot.png was left out" in log.select(run.id, type="notice")[0].message


def test_text_is_cut_to_fit_and_a_broken_file_is_named(run_now, owner, model_server):
    model_server.script("Read.")
    given = [NewFile("long.txt", b"word " * 50_000), NOTES, NewFile("broken.docx", b"no archive")]
    team = ALONE | {"nodes": {"a": {"prompt": "You are a.", "settings": {"num_ctx": 4096}}}}
    run = run_now(owner, team, files=given, model=model_server.connect(provider="ollama"))
    request = sent(model_server, 0)
    assert 5000 < len(request) < 4096 * 3.5
    assert all(text in request for text in ("4711", "characters fit.", r"broken.docx:\n(It could not be read."))
    assert "Cut long.txt short." in log.select(run.id, type="notice")[0].message


def test_a_delegate_is_shown_no_files(run_now, owner, model_server):
    model_server.script(Say(delegate("b")), "Part.", "Done.")
    team = PAIR | {"edges": [{"from": "a", "to": "b", "kind": "delegate"}]}
    run_now(owner, team, files=[NOTES], model=model_server.connect())
    assert ["4711" in sent(model_server, index) for index in range(3)] == [True, False, True]


def test_later_messages_see_a_file_until_its_run_is_deleted(run_now, owner, model_server):
    model_server.script("One.", "Two.", "Three.")
    model = model_server.connect()
    first = run_now(owner, ALONE, files=[NOTES, PICTURE], model=model)
    second = run_now(owner, first.version, "And?", thread=first.thread, model=model)
    assert "4711" in sent(model_server, 1)
    assert ENCODED in sent(model_server, 1)
    actions.delete_run(first, owner)
    run_now(owner, first.version, "And now?", thread=first.thread, model=model)
    assert "4711" not in sent(model_server, 2) + "".join(log.lines(second.id))


def test_a_file_is_read_once_for_all_of_a_threads_runs(run_now, owner, model_server, monkeypatch):
    read, plain = [], readers.aread
    monkeypatch.setattr(readers, "aread", lambda name, data: read.append(name) or plain(name, data))
    model_server.script("One.", "Two.")
    model = model_server.connect()
    first = run_now(owner, ALONE, files=[NewFile("once.txt", b"Read once.")], model=model)
    run_now(owner, first.version, "And?", thread=first.thread, model=model)
    assert ("Read once." in sent(model_server, 1), read) == (True, ["once.txt"])


def test_a_wide_image_is_scaled_and_a_damaged_one_is_named(run_now, owner, model_server):
    model_server.script("Seen.")
    given = [NewFile("wide.webp", image((9000, 90), "WEBP")), NewFile("cut.png", PNG[:45])]
    run_now(owner, ALONE, files=given, model=model_server.connect())
    assert sent(model_server, 0).count(";base64,") == sent(model_server, 0).count("data:image/png;base64,") == 1
    assert r"cut.png:\n(It could not be read. It is a damaged image.)" in sent(model_server, 0)


def test_a_fork_keeps_the_files_of_a_deleted_run(run_now, owner, model_server):
    model_server.script("One.", "Again.")
    run = run_now(owner, ALONE, files=[NOTES], model=model_server.connect())
    fork = actions.fork_run(run, owner, Change(turn=1, redo=True))
    actions.delete_run(run, owner)
    finish(fork)
    assert "4711" in sent(model_server, 1)


def test_agents_and_code_make_files(run_now, owner, api, model_server):
    code = "await save_file('loud.txt', (await read_file('notes.txt')).upper())\nawait list_files()"
    model_server.script(
        Say(call("save_file", name="../a.md", content="Draft.")),
        Say(call("save_file", name="a.md", content="Final.")),
        Say(call("run_python", code=code)),
        Say(call("run_python", code="await read_bytes('absent')")),
        "Done.",
    )
    team = ALONE | {"nodes": {"a": {"prompt": "You are a.", "tools": ["save_file", "run_python"]}}}
    run = run_now(owner, team, files=[NOTES], model=model_server.connect())
    results = [event.result for event in log.select(run.id, type="tool_finished")]
    assert json.loads(results[2]) == ["notes.txt", "a.md", "loud.txt"]
    assert "There is no file called absent" in results[3]
    made = {file["name"]: api.get(f"/files/{file['id']}").text for file in api.get(f"/runs/{run.id}").json()["files"]}
    assert made == {"a.md": "Final.", "loud.txt": "THE CODE IS 4711."}
    assert files.made(actions.fork_run(run, owner, Change(turn=1, redo=True))) == []
    assert len(files.made(actions.fork_run(run, owner, Change(turn=1)))) == 2


def test_a_tools_image_is_kept_unless_it_holds_a_secret(run_now, owner):
    run = run_now(owner, ALONE)
    kept = RunFiles(run, log.read(run.id)[0])
    redact = Redactor([("KEY", "a-secret-of-some-length")]).redact
    assert "kept as the image chart-" in asyncio.run(keep(kept, "chart", "image/png", PNG, redact))
    assert "left out" in asyncio.run(keep(kept, "chart", "image/png", PNG + b"a-secret-of-some-length", redact))
    assert [files.data_of(file.id) for file in files.made(run)] == [PNG]


def test_the_parts_of_a_chat_completion():
    picture = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{ENCODED}"}}
    file = {"type": "file", "file": {"filename": "notes.txt", "file_data": base64.b64encode(NOTES.data).decode()}}
    said = [("user", [picture]), ("assistant", "A cat."), ("user", [{"type": "text", "text": "And this?"}, file])]
    chat = ChatRequest(model="team", messages=[{"role": role, "content": parts} for role, parts in said])
    assert (chat.conversation.earlier[0].task, chat.conversation.task) == ("(See the attached files.)", "And this?")
    assert chat.files(with_earlier=False) == [NOTES]
    assert chat.files(with_earlier=True) == [NewFile("image-1.png", PNG), NOTES]


def test_the_start_page_takes_files(db, owner, client):
    team = create_team(owner, ALONE, publish=True)
    client.force_login(owner)
    uploads = [SimpleUploadedFile(file.name, file.data) for file in (NOTES, PICTURE)]
    client.post(f"{team.get_absolute_url()}run/", {"task": "Look.", "revision": team.revision, "attachments": uploads})
    assert [file.name for file in files.attached(Run.objects.get())] == ["notes.txt", "shot.png"]
