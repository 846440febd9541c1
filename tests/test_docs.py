"""The manual's links lead somewhere, and its examples run."""

import ast
import re
import shlex
import subprocess
import sys

import pytest

from designer.actions import create_team
from runs.models import Run
from tests.support.studio import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(page, language):
    return [code for named, code in FENCED.findall((ROOT / page).read_text()) if named == language]


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def run(command, studio, **env):
    done = subprocess.run(command, cwd=studio.folder, env=studio.env | env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_every_relative_link_resolves():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))]
    assert links
    assert [f"{page.name}: {link}" for page, link in links if not resolves(page, link)] == []


def test_every_source_file_that_the_manual_names_exists():
    folders = ("swarmstudio", "designer", "runs", "frontend", "tests", "benchmarks")
    files = [path.as_posix() for folder in folders for path in (ROOT / folder).rglob("*")]
    named = {name for page in PAGES for name in re.findall(r"`([a-z_]+/[a-z_/]*\w+\.(?:py|tsx?))`", prose(page))}
    assert named
    assert [name for name in sorted(named) if not any(file.endswith(f"/{name}") for file in files)] == []


def test_the_python_examples_of_the_api_run(studio, owner):
    create_team(owner, {"name": "Solo", "nodes": {"solo": {"prompt": "Answer."}}}, publish=True)
    for code in blocks("docs/api.md", "python"):
        run([sys.executable, "-c", code], studio, SWARMSTUDIO_URL=studio.url, SWARMSTUDIO_TOKEN=studio.token(owner))
    ran = Run.objects.order_by("created").values_list("source", "status", "node_history")
    assert list(ran) == [("openai", "completed", ["solo"]), ("api", "completed", ["greeter"])]


@pytest.mark.parametrize("page", ["README.md", "docs/commands.md", "docs/patterns.md", "docs/team-file.md"])
def test_the_commands_that_run_a_team_work_as_written(page, make_studio, model_server):
    studio = make_studio(start=False)
    script = "".join(code for code in blocks(page, "sh") if "swarmstudio run " in code)
    for name in re.findall(r"swarmstudio run (\S+\.yaml)", script):
        (studio.folder / name).write_text(blocks(page, "yaml")[0])
    model_server.script("Take CA123.")
    alias = f'swarmstudio() {{ {shlex.join(studio.program)} "$@"; }}\n'
    run(["sh", "-ec", alias + script], studio, OLLAMA_HOST=model_server.root)
    assert {found.status for found in Run.objects.all()} == {"completed"}


def texts_of(path):
    """A template's text, or each string of a module, with … for what an f-string fills in."""
    if path.suffix == ".html":
        return [path.read_text()]
    return [
        "".join(part.value if isinstance(part, ast.Constant) else "…" for part in getattr(node, "values", [node]))
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))
    ]


def test_every_common_error_is_a_message_of_the_product():
    modules = [path for folder in ("swarmstudio", "designer", "runs") for path in (ROOT / folder).rglob("*.py")]
    messages = "\n".join(text for path in [*modules, *ROOT.glob("templates/*.html")] for text in texts_of(path))
    quoted = re.findall(r"^> (.*)", prose(ROOT / "docs/errors.md"), re.MULTILINE)
    assert quoted
    assert [quote for quote in quoted if quote not in messages] == []


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)\)", prose(ROOT / "README.md")))
    assert linked == {page.name for page in ROOT.glob("docs/*.md")}
