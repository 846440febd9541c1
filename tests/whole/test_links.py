import re
from pathlib import Path

from django.urls import is_valid_path

ROOT = Path(__file__).parents[2]


def test_every_address_that_is_written_out_in_a_link_exists():
    files = [*ROOT.glob("templates/**/*.html"), *ROOT.glob("frontend/**/*.tsx")]
    paths = {path for file in files for path in re.findall(r'href="(/[^"{?#]*)["?#]', file.read_text())}
    assert paths
    assert [path for path in paths if not is_valid_path(path)] == []
