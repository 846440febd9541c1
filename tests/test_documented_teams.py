"""The docs and the team file agree."""

import re
from pathlib import Path

import pytest

from swarmstudio.engine import lint, spec, teamfile
from swarmstudio.engine.teamfile.shape import NODE_KINDS, SINGLE_PARTS, TOOL_KINDS, keys_of
from tests.designer.gallery.dry import dry_run

ROOT = Path(__file__).parents[1]
REFERENCE = (ROOT / "docs/team-file.md").read_text()
EXAMPLES = [
    pytest.param(block, id=f"{page.name}-{number}")
    for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
    for number, block in enumerate(re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE), 1)
    if re.search(r"^name:", block, re.MULTILINE) and re.search(r"^nodes:", block, re.MULTILINE)
]


@pytest.mark.parametrize("example", EXAMPLES)
async def test_a_team_in_the_docs_has_no_warning_and_runs(example):
    document = teamfile.load(example)
    assert lint.check(document) == []
    assert (await dry_run(document)).summary.status == "completed"


def test_the_reference_has_every_key():
    parts = [spec.Team, spec.Edge, *NODE_KINDS.values(), *TOOL_KINDS.values(), *SINGLE_PARTS.values()]
    assert [key for part in parts for key in keys_of(part) if not re.search(rf"[`{{ ]{key}[`:]", REFERENCE)] == []


def test_the_reference_has_every_check():
    source = "".join(path.read_text() for path in (ROOT / "swarmstudio/engine/lint").glob("*.py"))
    codes = set(re.findall(r'(?:error|warning|report)\(\s*"(\w+)"', source))
    assert "unreachable" in codes
    assert [code for code in codes if f"`{code}`" not in REFERENCE] == []
