import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from runs.routing.importing import import_examples
from swarmstudio.errors import Refused
from tests.runs.routing.conftest import examples_of


def test_a_spreadsheet_becomes_examples_and_a_second_one_adds_and_moves(client, team, owner):
    sheet = 'Routes;\r\nTask;Desk\r\n"To Oslo; today";flight\r\n订一间房;Hotel\r\nThanks;desk\r\nA joke;none\r\n'
    client.force_login(owner)
    sent = {"agent": "desk", "file": SimpleUploadedFile("desks.csv", sheet.encode("utf-8-sig"))}
    page = client.post(f"/teams/{team.id}/routes/", sent, follow=True).text
    assert "Added 3 examples to the draft. Left out 1 whose desk is “none”." in page
    assert examples_of(team) == {"desk": ["Thanks"], "flight": ["To Oslo; today"], "hotel": ["订一间房"]}

    again = import_examples(team, owner, "desk", "task,desk\nThanks,hotel\n订一间房,hotel\nHi,desk\nHi,desk".encode())
    assert (again.added, again.moved, again.known) == (1, 1, 1)
    assert examples_of(team) == {"desk": ["Hi"], "flight": ["To Oslo; today"], "hotel": ["订一间房", "Thanks"]}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("Hi,desk\nA swim,spa", "Line 3: In the draft, desk has no route to “spa”"),
        ("Hi,desk\nHi,hotel", "Line 3 sends a message to hotel, and line 2 to desk"),
        ("\n".join(f"Room {number},hotel" for number in range(501)), "501 examples; the most is 500"),
    ],
    ids=["unknown", "contrary", "many"],
)
def test_a_sheet_with_a_fault_adds_nothing(team, owner, rows, cause):
    with pytest.raises(Refused, match=cause):
        import_examples(team, owner, "desk", f"task,desk\n{rows}".encode())
    assert examples_of(team) == {}
