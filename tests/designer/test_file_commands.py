import pytest
from django.core.management import call_command

from swarmstudio.engine import teamfile
from swarmstudio.errors import Refused
from tests.designer.importers.samples import AGENTS, TASKS


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def write_crew(config):
    config.mkdir(parents=True)
    (config / "agents.yaml").write_text(AGENTS)
    (config / "tasks.yml").write_text(TASKS)


def test_lint_passes_a_template(db, capsys):
    call_command("lint", "Travel desk")
    assert capsys.readouterr().out == "Travel desk: no errors, no warnings.\n"


def test_lint_only_warns_of_a_connection_that_is_not_set_up(db, folder, capsys):
    (folder / "team.yaml").write_text("name: T\nnodes:\n  a:\n    model: elsewhere/m")
    call_command("lint", "team.yaml")
    assert "team.yaml: line 4: warning: nodes.a.model: There is no connection" in capsys.readouterr().out


def test_lint_exits_with_2_on_an_error(make_studio, folder):
    (folder / "team.yaml").write_text("name: T\nnodes: {a: }\nedges:\n- {from: a, to: ghost}")
    result = make_studio(start=False).command("lint", str(folder / "team.yaml"))
    assert result.returncode == 2
    assert "line 4: error: edges[0].to: There is no node called `ghost`" in result.stdout


@pytest.mark.parametrize("paths", [["party"], ["party/src/config/agents.yaml"]])
def test_convert_prints_the_team_alone_and_notes_apart(folder, capsys, paths):
    write_crew(folder / "party/src/config")
    write_crew(folder / "party/.venv/lib/template")
    call_command("convert", *paths)
    printed = capsys.readouterr()
    assert teamfile.read(printed.out).name == "Party"
    assert "note: The agent `idler` has no task" in printed.err


def test_convert_does_not_guess_between_two_crews(folder):
    write_crew(folder / "one")
    write_crew(folder / "two")
    with pytest.raises(Refused, match=r"several crews.*one, two"):
        call_command("convert", ".")


def test_convert_takes_the_key_out_of_a_team_file(folder, capsys):
    tool = "{kind: http, url: 'https://example.com', headers: {X-Api-Key: abc123def}}"
    (folder / "team.yaml").write_text(f"name: T\nnodes: {{a: {{tools: [t]}}}}\ntools: {{t: {tool}}}")
    call_command("convert", "team.yaml")
    printed = capsys.readouterr()
    assert teamfile.read(printed.out).tools["t"].headers == {"X-Api-Key": "{secret.T_X_API_KEY}"}
    assert "abc123def" not in printed.out + printed.err
    assert "was not kept" in printed.err
