import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from designer import gallery
from designer.actions import create_team, freeze, save_draft, share
from runs.evals import actions
from runs.evals.cases import casefile, mismatch
from runs.evals.cases.case import Case
from runs.evals.cases.case_form import CaseForm
from runs.evals.models import Eval, Trial
from runs.evals.reports.results import results
from runs.evals.running.plan import Plan
from tests.runs.evals.conftest import DESK

EVERYTHING = Case(
    name="All",
    task="Line one\nline two",
    follow_ups=["A, b", "Two\nlines"],
    files=[],  # they must be stored, so test_files.py has them
    inputs={"the topic": "x: y"},
    answers=["yes"],
    stand_ins={"book": '{"seat": 7}'},
    entry="gone",
    route="desk -> flight",
    min_distinct_agents=2,
    required_agents=["desk", "gone"],
    forbidden_agents=["hotel"],
    handoffs=["desk -> flight"],
    tools_called=["book"],
    max_turns=4,
    no_guardrail=True,
    keywords=["Paris, France", "2,800"],
    forbidden_keywords=["sorry"],
    cites=["Returns, and refunds"],
    no_invented_sources=True,
    rubric="Polite",
)


def url(name, *arguments):
    return reverse(f"evals:{name}", args=arguments)


def cases_of(team):
    return [saved.case for saved in team.cases.all()]


@pytest.fixture
def browser_of_owner(client, owner):
    client.force_login(owner)
    return client


@pytest.fixture
def evaluation(team, owner):
    return actions.start_eval(owner, Plan([Case(task="Go"), Case(task="Stay")], [team.published], ["dry-run"], 3))


@pytest.mark.parametrize("slug", gallery.PATTERNS)
def test_a_team_made_from_a_template_gets_cases_that_fit_it(owner, slug):
    template = gallery.find(slug)
    team = create_team(owner, template.document, template=template)
    assert len(cases_of(team)) == len(template.cases) > 0
    assert [text for case in cases_of(team) for text in mismatch.warnings(case, mismatch.current_graph(team))] == []


def test_a_case_saved_untouched_stays_the_same(browser_of_owner, team):
    assert EVERYTHING.model_fields_set == set(Case.model_fields)
    saved = actions.add_case(team, EVERYTHING)
    form = CaseForm(None, mismatch.current_graph(team), saved.case)
    sent = {field.name: field.value() for field in form}
    sent = {name: value.replace("\n", "\r\n") if isinstance(value, str) else value for name, value in sent.items()}
    assert browser_of_owner.post(url("case", team.id, saved.id), sent).status_code == 302
    assert cases_of(team) == [EVERYTHING]


def test_a_bad_case_names_the_cause_and_keeps_what_was_typed(browser_of_owner, team):
    page = browser_of_owner.post(url("new_case", team.id), {"task": "Keep <me>", "handoffs": "desk"})
    assert "Write a handoff as" in page.text
    assert "Keep &lt;me&gt;" in page.text
    assert cases_of(team) == []


def test_a_name_that_the_team_lacks_is_pointed_out(browser_of_owner, team):
    actions.add_case(team, Case(task="Go", forbidden_agents=["hotle"]))
    assert "The team has no node “hotle”." in browser_of_owner.get(url("overview", team.id)).text


@pytest.mark.parametrize("form", casefile.MEDIA_TYPES)
def test_an_export_can_be_imported_and_twice_adds_nothing(browser_of_owner, team, owner, form):
    actions.add_case(team, EVERYTHING)
    exported, other = browser_of_owner.get(url("export", team.id, form)).content, create_team(owner, DESK)
    for _ in range(2):
        browser_of_owner.post(url("import", other.id), {"file": SimpleUploadedFile(f"c.{form}", exported)})
    assert cases_of(other) == [EVERYTHING]


def test_an_import_with_one_bad_case_adds_none(browser_of_owner, team):
    page = browser_of_owner.post(url("import", team.id), {"text": "- task: Fine\n- keywords: [a]"})
    assert "Case 2, task" in page.text
    assert "- task: Fine" in page.text
    assert cases_of(team) == []


def test_the_number_of_runs_is_said_beforehand_and_is_what_starts(browser_of_owner, team, owner):
    saved = actions.add_cases(team, [Case(task="A"), Case(task="B", follow_ups=["C"]), Case(task="Unticked")])
    freeze(team, owner, DESK | {"entry": "hotel"})
    form = {"cases": [saved[0].id, saved[1].id], "versions": ["draft", "2"], "models": ["dry-run"], "repeat": 3}
    said = browser_of_owner.post(url("size", team.id), form).text
    assert "12 runs (2 cases × 3 times × 2 columns), and 6 more for follow-up messages" in said
    assert "5 runs (1 case × 5 times)" in browser_of_owner.get(f"{url('overview', team.id)}?only={saved[0].id}").text
    assert not Eval.objects.exists()
    assert browser_of_owner.post(url("overview", team.id), form).url == Eval.objects.get().get_absolute_url()
    assert Trial.objects.count() == 12


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"cases": []}, "at least one of the cases"), ({"repeat": "x"}, "whole number"), ({}, "not set up")],
)
def test_an_eval_that_cannot_start_says_why(browser_of_owner, team, change, cause):
    form = {"cases": [actions.add_case(team, Case(task="A")).id], "versions": ["draft"], "models": ["own"], "repeat": 1}
    assert cause in browser_of_owner.post(url("overview", team.id), form | change).text


def test_results_keep_the_case_as_it_was(browser_of_owner, team, owner):
    saved = actions.add_case(team, Case(task="Then", keywords=["earlier"]))
    evaluation = actions.start_eval(owner, Plan([saved.case], [team.published], ["dry-run"]))
    actions.change_case(saved, Case(task="Now", keywords=["later"]))
    page = browser_of_owner.get(url("cell", team.id, evaluation.id, evaluation.columns.get().id, 1)).text
    assert ("earlier" in page, "later" in page, "dry run" in page) == (True, False, True)


def test_stopping_ends_its_runs_and_counts_them_neither_way(browser_of_owner, evaluation, team):
    browser_of_owner.post(url("stop", team.id, evaluation.id))
    assert set(team.runs.values_list("status", flat=True)) == {"cancelled"}
    assert results(evaluation).overall.rate.total == 0
    assert browser_of_owner.get(url("junit", team.id, evaluation.id)).text.count("<skipped") == 6


def test_a_stopped_eval_compares_only_the_tries_that_both_columns_finished(team, owner):
    versions = [team.published, freeze(team, owner, DESK | {"entry": "hotel"})]
    evaluation = actions.start_eval(owner, Plan([Case(task="Easy"), Case(task="Hard")], versions, ["dry-run"], 9))
    old, new = evaluation.columns.all()
    old.trials.filter(case_number=2).update(status="failed")
    new.trials.filter(case_number=1).update(status="passed")
    assert results(evaluation).totals[1].comparison == "too_few"


def test_a_column_says_when_the_baseline_has_no_result(browser_of_owner, team, owner):
    versions = [team.published, freeze(team, owner, DESK | {"entry": "hotel"})]
    evaluation = actions.start_eval(owner, Plan([Case(task="Easy")], versions, ["dry-run"], 1))
    old, new = evaluation.columns.all()
    new.trials.update(status="passed")
    assert "The baseline has no result" in browser_of_owner.get(evaluation.get_absolute_url()).text
    old.trials.update(status="passed")
    assert "Too few runs to tell" in browser_of_owner.get(evaluation.get_absolute_url()).text


def test_the_runs_of_a_case_link_to_its_form_while_it_exists(browser_of_owner, team, owner):
    cases = [Case(task="Go", route=f"desk -> {desk}") for desk in ("flight", "hotel")]
    first, second = (actions.add_case(team, case) for case in cases)
    evaluation = actions.start_eval(owner, Plan(cases, [team.published], ["dry-run"], 1))
    cell = url("cell", team.id, evaluation.id, evaluation.columns.get().id, 2)
    shown = browser_of_owner.get(cell).text
    assert url("case", team.id, second.id) in shown
    assert url("case", team.id, first.id) not in shown
    assert "desk → hotel" in shown
    team.cases.all().delete()
    assert "Edit the case" not in browser_of_owner.get(cell).text


def test_deleting_an_eval_keeps_its_runs(browser_of_owner, evaluation, team):
    browser_of_owner.post(url("delete", team.id, evaluation.id))
    assert (Eval.objects.count(), team.runs.count(), team.runs.unfinished().count()) == (0, 4, 0)


def test_nothing_is_there_for_a_stranger_and_a_viewer_changes_nothing(
    client, evaluation, team, owner, teammate, stranger
):
    case, column = actions.add_case(team, Case(task="Go")).id, evaluation.columns.get().id
    share(team, owner, "teammate")
    shared = [("get", "overview"), ("post", "size"), ("get", "export", "csv")]
    edits = [("get", "new_case"), ("post", "import"), ("post", "case", case), ("post", "delete_case", case)]
    of_the_eval = [("get", name, evaluation.id) for name in ("results", "json", "junit")]
    of_the_eval += [
        ("get", "cell", evaluation.id, column),
        ("post", "stop", evaluation.id),
        ("post", "delete", evaluation.id),
    ]

    def statuses(user, requests):
        client.force_login(user)
        return {getattr(client, method)(url(name, team.id, *rest)).status_code for method, name, *rest in requests}

    assert statuses(stranger, shared + edits + of_the_eval) == {404}
    assert client.post(url("case_from_run", team.runs.first().id)).status_code == 404
    assert statuses(teammate, edits + of_the_eval) == {404}
    assert statuses(teammate, shared) == {200}
    assert statuses(owner, edits + of_the_eval) == {200, 302}


def test_a_viewer_runs_only_the_published_version(client, team, owner, teammate):
    share(team, owner, "teammate")
    freeze(team, owner, DESK | {"entry": "hotel"})
    form = {"cases": [actions.add_case(team, Case(task="A")).id], "models": ["dry-run"], "repeat": 1}
    client.force_login(teammate)
    codes = [client.post(url("overview", team.id), form | {"versions": [one]}).status_code for one in ("draft", 2, 1)]
    assert codes == [200, 200, 302]
    assert Eval.objects.get().columns.get().version == team.published


def test_an_eval_of_the_draft_runs_only_the_draft_that_was_seen(browser_of_owner, team, owner, teammate):
    saved = actions.add_case(team, Case(task="Go"))
    sent = {"cases": saved.id, "versions": "draft", "models": "dry-run", "repeat": 1, "revision": team.revision}
    save_draft(team, teammate, DESK | {"description": "Half typ"}, team.revision)
    page = browser_of_owner.post(url("overview", team.id), sent).text
    assert "teammate changed this team after you opened it. Nothing was started." in page
    assert f'name="revision" value="{team.revision}"' in page
    assert (Eval.objects.count(), team.versions.count()) == (0, 1)
    browser_of_owner.post(url("overview", team.id), sent | {"revision": team.revision})
    assert Eval.objects.get().columns.get().version.spec.description == "Half typ"
