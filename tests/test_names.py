import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parent.parent
# Django chooses the first two. A team's row and its file's contents are told apart as `Team` and `spec.Team`.
SHARED = {"Command", "Migration", "Team"}


def test_no_two_classes_share_a_name():
    sources = (path for package in ("swarmstudio", "designer", "runs") for path in (ROOT / package).rglob("*.py"))
    names = Counter(name for path in sources for name in re.findall(r"(?m)^class ([A-Z]\w*)", path.read_text("utf-8")))
    assert {name for name, count in names.items() if count > 1} == SHARED
