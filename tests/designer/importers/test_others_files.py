"""Files that other people wrote. They are no part of the project, so these tests exist only where the files do."""

from pathlib import Path

from designer.importers import convert
from designer.importers.folder import read_paths
from swarmstudio.engine import lint
from tests.designer.gallery.dry import dry_run

FOLDER = Path(__file__).parents[4] / "shared" / "imports"
__test__ = FOLDER.is_dir()


async def imported(path):
    result = convert(*read_paths([FOLDER / path]))
    assert lint.check(result.document) == []
    assert (await dry_run(result.document)).summary.status == "completed"
    return result.document, "\n".join(result.notes)


async def test_autogen_web_agent():
    document, notes = await imported("autogen-web-agent/team-config.json")
    assert list(document["nodes"]) == ["manager", "websurfer_agent", "assistant_agent", "user_proxy"]
    assert (document["nodes"]["manager"]["must_hand_off"], document["nodes"]["user_proxy"]["kind"]) == (True, "human")
    assert (document["stop_phrase"], document["limits"]["max_iterations"]) == ("TERMINATE", 38)
    assert "its browser was not imported" in notes


async def test_crewai_stock_picker():
    document, notes = await imported("crewai-stock-picker")
    first, second, _ = document["nodes"]
    assert [node.get("sees") for node in document["nodes"].values()] == [None, [first], [second]]
    assert list(document["inputs"]) == ["sector", "current_date"]
    assert "`manager` has no task" in notes


async def test_crewai_gmail():
    document, notes = await imported("crewai-gmail")
    first, second, *_ = document["nodes"]
    seen = [node.get("sees") for node in document["nodes"].values()]
    assert seen == [None, [first], [first, second], [first], [first, second]]
    assert "`trash_cleaner` has no task" in notes
