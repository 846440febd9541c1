import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from designer.actions import create_team, duplicate, save_draft
from designer.models import Team
from tests.designer.importers.samples import AGENTS, JSON_CREW, TASKS, assistant, group

PAGE, SAVE = "/teams/import/", "/teams/import/save/"


@pytest.fixture
def signed_in(client, owner):
    client.force_login(owner)
    return client


@pytest.mark.parametrize("url", [PAGE, SAVE])
def test_importing_needs_a_login(client, db, url):
    assert "login" in client.post(url, {"text": "name: T"}).url


def test_nothing_is_saved_until_the_person_has_seen_it(signed_in, owner):
    uploads = [SimpleUploadedFile("tasks.yaml", TASKS.encode()), SimpleUploadedFile("agents.yaml", AGENTS.encode())]
    preview = signed_in.post(PAGE, {"uploads": uploads})
    assert "<code>idler</code> has no task" in preview.text
    assert 'class="team-picture"' in preview.text
    assert not Team.objects.exists()

    saved = signed_in.post(SAVE, preview.context["form"].initial | {"name": "Party"})
    team = Team.objects.get()
    assert (saved.url, team.owner, team.name, team.published) == (f"/teams/{team.id}/", owner, "Party", None)
    assert list(team.document["nodes"]) == ["find_venues", "find_food", "planner"]


def test_a_preview_holds_no_key_and_no_markup_from_the_file(signed_in):
    text = json.dumps(group("Swarm", assistant("<img src=x>", handoffs=["`<b>"])))
    page = signed_in.post(PAGE, {"text": text}).text
    assert "&lt;img src=x&gt;" in page
    assert not any(leak in page for leak in ("<img src=x", "`<b>", "not-a-real-key"))


def test_a_broken_paste_is_explained_and_kept(signed_in):
    page = signed_in.post(PAGE, {"text": "name: Mine\nnodes:\n  a: {prompt: Hi"}).text
    assert "line 3: This is not valid YAML" in page
    assert "a: {prompt: Hi</textarea>" in page


@pytest.mark.parametrize("extension", ["yaml", "json"])
@pytest.mark.parametrize(
    ("nodes", "fault"),
    [
        ({}, "nodes: "),
        ([{"name": "a"}], "nodes: "),
        ({"a": {"promt": "Hi"}}, "nodes.a.promt: "),
        ({"a": {"kind": "team", "nodes": {}}}, "nodes.a.nodes: "),
        ({"a": {"settings": {"temperature": "warm"}}}, "nodes.a.settings.temperature: "),
    ],
)
def test_the_export_of_an_unfinished_draft_is_imported_with_its_faults_shown(signed_in, owner, extension, nodes, fault):
    draft = create_team(owner, {"name": "Unfinished", "nodes": nodes})
    preview = signed_in.post(PAGE, {"text": signed_in.get(f"{draft.get_absolute_url()}export.{extension}").text})
    assert fault in preview.text
    signed_in.post(SAVE, preview.context["form"].initial)
    assert Team.objects.exclude(id=draft.id).get().document == draft.document


def test_another_programs_file_is_no_draft_just_because_it_has_nodes(signed_in):
    flow = {"name": "Flow", "nodes": [{"type": "webhook"}], "connections": {}, "active": False, "pinData": {}}
    assert signed_in.post(PAGE, {"text": json.dumps(flow)}).context["faults"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [(b"#" * 2_000_001, "limit of 2 MB"), (b"\xff\xfe", "not UTF-8"), (b"", "empty")],
    ids=range(3),
)
def test_an_unreadable_upload_is_refused(signed_in, content, expected):
    assert expected in signed_in.post(PAGE, {"uploads": SimpleUploadedFile("team.yaml", content)}).text


def test_a_blank_name_keeps_the_converted_team(signed_in):
    page = signed_in.post(SAVE, {"name": " ", "document": '{"nodes": {"kept": {}}}'}).text
    assert "kept" in page
    assert not Team.objects.exists()


def test_a_jsonc_crew_is_picked_out_of_its_folder_in_the_browser(studio, page, owner, tmp_path):
    (tmp_path / "agents").mkdir()
    for name, text in (JSON_CREW | {"package.json": "Not for sending."}).items():
        (tmp_path / name).write_text(text)
    studio.log_in(page, owner, PAGE)
    page.get_by_label("Or a CrewAI project's folder").set_input_files(tmp_path)
    page.get_by_text("was allowed to delegate").wait_for()
    assert page.get_by_label("Name", exact=True).input_value() == "Trip"


def test_a_crew_is_imported_from_its_folder_in_the_browser(studio, page, owner, check_accessibility, tmp_path):
    config = tmp_path / "party" / "src" / "config"
    config.mkdir(parents=True)
    for name, text in {"agents.yaml": AGENTS, "tasks.yaml": TASKS, "notes.txt": "Not for sending."}.items():
        (config / name).write_text(text)
    studio.log_in(page, owner, PAGE)
    check_accessibility(page)
    page.get_by_label("Or a CrewAI project's folder").set_input_files(tmp_path / "party")
    page.get_by_text("has no task").wait_for()
    check_accessibility(page)
    page.get_by_role("button", name="Save team").click()
    page.wait_for_url(lambda url: "import" not in url)
    assert Team.objects.get().name == "Imported crew"


def test_a_yaml_file_that_the_python_names_is_sent_with_it(studio, page, owner, tmp_path):
    (tmp_path / "bakery.yml").write_text("mix: {description: Mix the rye.}")
    (tmp_path / "main.py").write_text("""
from crewai import Agent, Crew, Task
texts = yaml.safe_load(open("bakery.yml"))
Crew(tasks=[Task(description=texts["mix"]["description"], agent=Agent(role="Mixer"))])
""")
    studio.log_in(page, owner, PAGE)
    page.get_by_label("Or a CrewAI project's folder").set_input_files(tmp_path)
    page.get_by_role("button", name="Save team").click()
    page.wait_for_url(lambda url: "import" not in url)
    assert [node["task"] for node in Team.objects.get().document["nodes"].values()] == ["Mix the rye."]


def test_comments_outlast_an_import_and_later_edits_but_a_key_in_one_does_not(signed_in, owner):
    text = f"# Was sk-{'a1' * 12}\r\nname: Desk\r\nnodes:\r\n  a:  # hi\r\n    prompt: |\r\n      Hello.\r\n"
    preview = signed_in.post(PAGE, {"text": text})
    assert "A key in a comment was not kept" in preview.text
    signed_in.post(SAVE, preview.context["form"].initial | {"name": "Front desk"})
    team = Team.objects.get()

    save_draft(team, owner, team.document | {"entry": "a"}, team.revision)

    expected = "# Was [key removed]\nname: Front desk\nnodes:\n  # hi\n  a:\n    prompt: |\n      Hello.\nentry: a\n"
    assert Team.objects.get().typed == expected
    assert duplicate(team, owner).typed == expected.replace("Front desk", "Front desk (copy)")


def test_two_files_of_one_name_are_refused_and_not_taken_for_one(signed_in):
    uploads = [SimpleUploadedFile("shapes.py", text) for text in (b"sales = 1", b"stock = 2")]
    assert "2 of these files are named shapes.py" in signed_in.post(PAGE, {"uploads": uploads}).text
