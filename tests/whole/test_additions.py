"""Adding a provider, a kind of tool and an eval check, as docs/architecture.md says to, in a copy of the source."""

import shutil
import sys

import pytest
from playwright.sync_api import expect

from designer.actions import create_team
from tests.support.studio import ROOT

PARROT = """
from swarmstudio.providers.server import WireBody, Facts, ReplyEnd

class Parrot:
    def __init__(self, endpoint): ...
    async def models(self): return ["grey"]
    async def facts(self, model): return Facts()
    def window(self, facts, settings): return None
    def body(self, chat, facts): return WireBody("parrot", {"model": chat.model})
    async def send(self, body, stream, heard):
        stream("text", f"A {body.json['model']} parrot speaks.")
        return ReplyEnd()
"""
PARROT_LINE = (
    'Preset("parrot", "Parrot", "Talks.", "http://127.0.0.1:1", "swarmstudio.providers.parrot:Parrot", False),'
)

SHOUT = """
from swarmstudio.tools.kind import DeclaredKind

class Shout(DeclaredKind):
    async def call(self, tool, function, arguments): return tool.words.upper()
"""
SHOUT_ENTRY = """
class ShoutTool(ToolBase):
    title = "Shout"
    about = "says it louder"
    runner = "swarmstudio.tools.shout:Shout"

    kind: Literal["shout"] = "shout"
    words: Annotated[str, Control("Words to shout")]
"""

MAX_WORDS = """
def _max_words(most, behaviour):
    return "It is too wordy." if len(behaviour.output.split()) > most else None
"""
MAX_WORDS_LINE = 'max_words: Annotated[Count | None, Check("Most words", _max_words, on_output=True)] = None'

TEAM = {"name": "Desk", "nodes": {"desk": {"prompt": "You help."}}}


class Source:
    def __init__(self, folder):
        self.folder = folder
        for part in ("swarmstudio", "designer", "runs", "templates", "static"):
            shutil.copytree(ROOT / part, folder / part)
        shutil.copy(ROOT / "manage.py", folder)

    def write(self, path, text):
        (self.folder / path).write_text(text)

    def insert(self, path, text, *, before):
        head, tail = (self.folder / path).read_text().split(before)
        self.write(path, head + text + before + tail)


@pytest.fixture
def source(tmp_path):
    return Source(tmp_path)


@pytest.fixture
def changed(make_studio, source):
    """A studio, not yet started, that runs the copy."""
    studio = make_studio(start=False)
    studio.program = (sys.executable, str(source.folder / "manage.py"))
    return studio


def test_a_provider_is_one_file_and_a_line(source, changed, page, staff):
    source.write("swarmstudio/providers/parrot.py", PARROT)
    source.insert("swarmstudio/providers/registry.py", PARROT_LINE, before='Preset("other"')

    changed.start().log_in(page, staff, "/models/")
    page.get_by_role("link", name="Parrot").click()
    page.get_by_role("button", name="Save and test").click()
    expect(page.get_by_text("parrot/grey is now the default model.")).to_be_visible()
    page.goto(f"{changed.url}/teams/{create_team(staff, TEAM).id}/run/")
    page.get_by_label("Task").fill("Speak.")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator(".run-status")).to_have_text("Completed")
    expect(page.locator("article .prose")).to_have_text("A grey parrot speaks.")


def test_a_kind_of_tool_is_one_file_and_an_entry_in_the_spec(source, changed, page, owner):
    source.write("swarmstudio/tools/shout.py", SHOUT)
    source.insert("swarmstudio/engine/spec.py", SHOUT_ENTRY, before="\nTool = ")
    source.insert("swarmstudio/engine/spec.py", " | ShoutTool", before=', Field(discriminator="kind")')

    team = create_team(owner, TEAM)
    changed.start().log_in(page, owner, team.get_absolute_url())
    page.get_by_role("group", name="desk", exact=True).click()
    page.get_by_role("button", name="+ Add a tool").click()
    page.get_by_role("button", name="New: Shout").click()
    page.get_by_label("Words to shout").fill("hello")
    page.get_by_role("button", name="Call the tool").click()
    expect(page.get_by_label("Result", exact=True)).to_have_value("HELLO")
    expect(page.locator("#save-badge")).to_have_text("Draft, saved")
    page.goto(f"{changed.url}/teams/{team.id}/evals/")
    page.get_by_role("link", name="Add a case").click()
    expect(page.get_by_label("new_tool")).to_be_visible()  # its stand-in

    file = source.folder / "team.yaml"
    file.write_text("{name: T, nodes: {step: {kind: tool, tool: t}}, tools: {t: {kind: shout, word: hi}}}")
    assert "Did you mean `words`?" in changed.command("run", file, "Go").stderr


def test_an_eval_check_is_a_function_and_a_line(source, changed, page, owner):
    source.insert("runs/evals/cases/checks.py", MAX_WORDS, before="\nclass Checks(")
    source.insert("runs/evals/cases/checks.py", f"    {MAX_WORDS_LINE}\n", before="    keywords: Annotated")

    changed.start().log_in(page, owner, f"/teams/{create_team(owner, TEAM).id}/evals/")
    page.get_by_role("link", name="Add a case").click()
    page.get_by_label("Task", exact=True).fill("Be brief")
    page.get_by_label("Most words").fill("1")
    page.get_by_role("button", name="Save the case").click()
    expect(page.locator(".check-chip")).to_have_text("Most words 1")

    source.write("team.yaml", "{name: T, nodes: {desk: {prompt: You help.}}}")
    source.write("cases.csv", "task,max_words\nBe brief,1\n")
    done = changed.command("eval", source.folder / "team.yaml", source.folder / "cases.csv", "--model", "dry-run")
    assert done.returncode == 1
    assert "It is too wordy." in done.stdout
