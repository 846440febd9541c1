import pytest

from designer import gallery
from swarmstudio.engine import teamfile

TYPED = """\
# Kept by the 旅行 desk 🙂
name: Desk  # shown in lists
nodes:
  # It only routes.
  desk:
    prompt: |  # keep it short
      # Not a comment
      Route.
    description: "Nor # this"
  flight: {}
edges:
  - {from: desk, to: flight}  # out
  - {from: flight, to: desk}  # and back
"""
CHANGED = """\
# Kept by the 旅行 desk 🙂
# shown in lists
name: Front desk
nodes:
  # It only routes.
  desk:
    # keep it short
    prompt: |
      # Not a comment
      Route.
    description: 'Nor # this'
  flight: {}
# out
edges:
  # and back
  - {from: flight, to: desk}
"""


def test_unchanged_file_stays_as_typed():
    assert teamfile.with_comments(teamfile.load(TYPED), TYPED) == TYPED


@pytest.mark.parametrize("typed", [TYPED, TYPED.replace("\n", "\r\n"), f"\ufeff{TYPED}", f"```yaml\n{TYPED}```"])
def test_comments_follow_their_subjects_through_a_change(typed):
    document = teamfile.load(typed) | {"name": "Front desk"}
    del document["edges"][0]
    assert teamfile.with_comments(document, typed) == CHANGED


@pytest.mark.parametrize("typed", ["", "name: 'No. #1'", '{"name": "#1"}'])
def test_file_without_comments_has_nothing_to_keep(typed):
    assert teamfile.with_comments({"name": "Other"}, typed) == ""


@pytest.mark.parametrize("template", gallery.templates(), ids=lambda template: template.slug)
def test_comment_on_every_key_changes_no_value(template):
    text = teamfile.dump(template.document)
    starts = set(teamfile.Source(text).lines.values())
    typed = "\n".join(f"# note {n}\n{line}" if n in starts else line for n, line in enumerate(text.split("\n"), 1))
    changed = template.document | {"name": "Other", "edges": template.document.get("edges", [])[1:]}

    kept = teamfile.with_comments(changed, typed + "# last")

    assert teamfile.load(kept) == changed
    assert (kept.count("# note"), kept.count("# last")) == (len(starts), 1)


def test_comments_follow_a_node_through_a_rename_and_back():
    document = teamfile.load(TYPED)
    renamed = teamfile.load(TYPED.replace("desk:", "front:").replace(": desk", ": front"))
    there = teamfile.with_comments(renamed, TYPED)
    assert "  # It only routes.\n  front:\n    # keep it short\n    prompt:" in there
    assert there.endswith("  # out\n  - {from: front, to: flight}\n  # and back\n  - {from: flight, to: front}\n")
    assert teamfile.with_comments(document, there) == there.replace("front", "desk")


def test_the_comments_of_two_files_are_joined_and_none_is_doubled():
    theirs = TYPED.replace("flight: {}", "flight: {}  # to do")
    joined = teamfile.with_comments(teamfile.load(TYPED), TYPED, theirs)
    assert "  # to do\n  flight: {}" in joined
    assert (joined.count("# It only routes."), teamfile.comments_in(joined)) == (1, teamfile.comments_in(theirs))
