import itertools
import json
import signal
from xml.etree import ElementTree

import pytest

from runs.evals.models import Eval
from runs.models import Run
from tests.runs.evals.conftest import DESK
from tests.support.model_server import Fail, Gate, Say


@pytest.fixture
def terminal(make_studio, model):
    studio = make_studio(start=False)
    (studio.folder / "team.json").write_text(json.dumps(DESK))
    (studio.folder / "cases.csv").write_text("\ufeffTask;Keywords\r\n;\r\nBuild <it>\x1b;Castle\r\n")
    return studio


def test_it_reports_the_known_share_as_json_and_junit_and_exits_1(terminal, model):
    calls = itertools.count()
    model.answer(lambda seen: ["A castle.", "A castle.", "A hut.", Fail(401)][next(calls) % 4])
    done = terminal.command("eval", "team.json", "cases.csv", "--repeat", 8, "--json", "--junit", "out/junit.xml")
    report = json.loads(done.stdout)
    assert (done.returncode, report["passed"], report["total"]) == (1, 4, 6)
    assert (report["failed_checks"], report["uncounted"]) == ({"keywords": 2}, 2)
    assert "8 runs" in done.stderr
    assert "8/8" in done.stderr
    suites = ElementTree.parse(terminal.folder / "out/junit.xml").getroot()
    assert [suites.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["8", "2", "2", "0"]
    assert suites.find(".//failure").get("message") == "keywords: Not in the output: “Castle”."


def test_it_exits_0_when_every_run_passes(terminal, model):
    model.answer(lambda seen: "A castle.")
    done = terminal.command("eval", "team.json", "cases.csv")
    assert (done.returncode, "1 of 1 runs passed" in done.stdout) == (0, True)
    assert "\x1b" not in done.stdout


def test_each_model_that_is_compared_gets_a_table_with_its_headings(terminal, model):
    model.answer(lambda seen: "A castle.")
    done = terminal.command("eval", "team.json", "cases.csv", "--model", "mock/test-model", "--model", "dry-run")
    headings = [line.split() for line in done.stdout.splitlines() if line.startswith("Case")]
    assert headings == [["Case", "Passed", "95%", "interval", "Time", "Cost"]] * 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.yaml"], "missing.yaml: the cases file cannot be read"),
        (["cases.csv", "--junit", "cases.csv/junit.xml"], "cannot be written"),
    ],
)
def test_bad_input_exits_2_before_any_run(terminal, arguments, cause):
    done = terminal.command("eval", "team.json", *arguments, "--json")
    assert (done.returncode, done.stdout, cause in done.stderr) == (2, "", True)
    assert not Run.objects.exists()


def test_ctrl_c_stops_its_runs_and_is_no_success(terminal, model):
    gate = Gate()
    model.answer(lambda seen: Say("A castle.", gate=gate))
    process = terminal.spawn("eval", "team.json", "cases.csv", "--repeat", "9")
    gate.wait_for_caller()
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 1
    assert Eval.objects.get().stopped
    assert set(Run.objects.values_list("status", flat=True)) == {"cancelled"}


@pytest.mark.parametrize(("least", "code"), [("0.5", 0), ("0.6", 1), ("90", 2)])
def test_with_a_minimum_pass_rate_it_exits_1_only_below_it_and_an_outage_is_no_pass(terminal, model, least, code):
    calls = itertools.count()
    model.answer(lambda seen: ["A castle.", "A castle.", "A hut.", Fail(401)][next(calls) % 4])
    assert (
        terminal.command("eval", "team.json", "cases.csv", "--repeat", 4, "--min-pass-rate", least).returncode == code
    )
