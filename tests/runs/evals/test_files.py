"""A case's files reach the team, outlast where they came from, and go with the case."""

import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction

from designer.actions import create_team
from runs import starting
from runs.access import Guest
from runs.actions import delete_run, start_run, start_team_run
from runs.evals import actions
from runs.evals.cases import casefile
from runs.guests.erasing import erase_guest
from runs.models import StoredFile
from runs.store import files
from runs.store.files import NewFile
from tests.runs.api.conftest import Api
from tests.runs.evals.conftest import DESK
from tests.support.runs import finish


def codes(seen):
    return "Saw " + " ".join(code for code in ("code-one", "code-two") if code in json.dumps(seen.messages))


def test_a_case_from_a_thread_sends_each_file_with_its_message_after_the_runs_are_gone(model, team, owner, evaluate):
    model.answer(lambda seen: "Done.")
    finish(first := start_run(owner, team.published, "A", files=[NewFile("a.txt", b"code-one")]))
    finish(last := start_run(owner, team.published, "B", files=[NewFile("b.txt", b"code-two")], thread=first.thread))
    for run in (first, last):
        run.refresh_from_db()
    saved = actions.make_case(last, owner)
    for run in (last, first):
        delete_run(run, owner)
    for form in casefile.MEDIA_TYPES:
        assert casefile.read(casefile.write([saved.case], form), f"cases.{form}").cases == [saved.case]
    model.requests.clear()
    evaluate([saved.case.document()], versions=[team.published])
    assert list(map(codes, model.requests)) == ["Saw code-one", "Saw code-one code-two"]
    actions.delete_case(saved)
    assert not StoredFile.objects.filter(of_cases=True).exists()


def test_an_erased_guests_file_goes_from_the_case_made_of_their_run(model, team, owner):
    model.answer(codes)
    finish(run := start_team_run(Guest(team, "ann"), "A", source="api", files=[NewFile("a.txt", b"code-one")]))
    run.refresh_from_db()
    actions.make_case(run, owner)
    assert StoredFile.objects.count() == 2
    erase_guest(team, owner, "ann")
    assert not StoredFile.objects.exists()


def test_the_api_takes_only_files_that_the_user_may_see(team, owner):
    own, others = (str(files.upload(user, NewFile("a.txt", b"a")).key) for user in (owner, User.objects.create()))
    given = {own: 201, others: 400, "a.txt": 400, f"2: {own}": 400}
    path = f"/teams/{team.id}/cases"
    assert {file: Api(owner).post(path, {"task": "A", "files": [file]}).status_code for file in given} == given


def test_the_form_keeps_an_upload_through_a_refusal_and_drops_one_that_is_unticked(client, team, owner):
    client.force_login(owner)
    url, upload = f"/teams/{team.id}/evals/cases/", SimpleUploadedFile("terms.txt", b"a")
    refused = client.post(url + "new/", {"task": "A", "handoffs": "desk", "uploads": upload})
    ticked = refused.context["form"]["files"].value()
    client.post(url + "new/", {"task": "A", "files": ticked})
    saved = team.cases.get()
    assert (len(saved.case.files), "terms.txt" in client.get(f"{url}{saved.id}/").text) == (1, True)
    client.post(f"{url}{saved.id}/", {"task": "A"})
    assert (team.cases.get().case.files, StoredFile.objects.filter(of_cases=True).count()) == ([], 0)


def test_a_zip_takes_cases_and_their_files_to_another_users_team(client, team, owner, stranger):
    ids = [str(files.upload(owner, NewFile("退货.txt", data)).key) for data in (b"one", b"two")]
    (case,) = casefile.parse([{"task": "A", "follow_ups": ["B"], "files": [ids[0], f"2: {ids[1]}"]}])
    actions.add_case(team, case, user=owner)
    client.force_login(owner)
    exported = client.get(f"/teams/{team.id}/evals/cases.zip").content
    client.force_login(stranger)
    theirs = create_team(stranger, DESK)

    def bring_in(data):
        return client.post(f"/teams/{theirs.id}/evals/cases/import/", {"file": SimpleUploadedFile("a.zip", data)})

    assert [bring_in(exported).status_code for _ in range(2)] == [302, 302]
    case = theirs.cases.get().case
    found = [files.file_or_404(stranger, id) for message in (1, 2) for id in case.files_of(message)]
    assert [(row.name, files.data_of(row.key)) for row in found] == [("退货.txt", b"one"), ("退货.txt", b"two")]

    with zipfile.ZipFile(lacking := io.BytesIO(), "w") as archive:
        archive.writestr("cases.yaml", "- {task: C, files: [../a.txt]}")
    assert "The zip has no file ../a.txt." in bring_in(lacking.getvalue()).text
    assert "The zip is damaged" in bring_in(exported[:-30]).text


@pytest.mark.skipif("connection.vendor == 'sqlite'", reason="SQLite has one lock for everything")
def test_saving_a_case_with_files_does_not_wait_for_the_lock_that_an_erasure_takes_first(transactional_db, team, owner):
    (case,) = casefile.parse([{"task": "A", "files": [str(files.upload(owner, NewFile("a.txt", b"a")).key)]}])

    def save():
        try:
            with connection.cursor() as cursor, transaction.atomic():
                cursor.execute("SET LOCAL lock_timeout = '20s'")
                return actions.add_case(team, case, user=owner)
        finally:
            connection.close()

    with ThreadPoolExecutor() as elsewhere, transaction.atomic():
        starting.lock(owner)
        assert elsewhere.submit(save).result().case == case


@pytest.mark.slow
def test_the_command_reads_files_beside_the_cases_file_and_none_outside(make_studio, model):
    model.answer(codes)
    studio = make_studio(start=False)
    (studio.folder / "team.json").write_text(json.dumps(DESK))
    (folder := studio.folder / "cases").mkdir()
    (folder / "a.txt").write_text("code-one")
    (folder / "good.yaml").write_text("- {task: A, follow_ups: [B], files: [{2: a.txt}], keywords: [code-one]}")
    (folder / "bad.yaml").write_text("- {task: A, files: [../team.json]}")
    done = studio.command("eval", "team.json", "cases/good.yaml")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "outside the cases file's folder" in studio.command("eval", "team.json", "cases/bad.yaml").stderr
