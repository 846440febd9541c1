import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runs.evals.cases import casefile
from runs.evals.cases.case import Case
from swarmstudio.errors import Refused

CASES = [
    Case(task="A castle, cursed", min_distinct_agents=3, keywords=["curse", "castle"]),
    Case(task="Un café", no_guardrail=True),
]
CLEAN = 'task,min_distinct_agents,keywords,no_guardrail\n"A castle, cursed",3,"curse, castle",\nUn café,,,true\n'
SEMICOLONS = "task;min_distinct_agents;keywords;no_guardrail\nA castle, cursed;3;curse, castle;\nUn café;;;TRUE\n"
YAML = """
- task: A castle, cursed
  min_distinct_agents: 3
  keywords: [curse, castle]
  forbidden_agents:
- {task: Un café, no_guardrail: true}
"""
JSON = """[{"task": "A castle, cursed", "min_distinct_agents": 3, "keywords": ["curse", "castle"]},
{"task": "Un caf\\u00e9", "no_guardrail": true}]"""
SAVED = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN,
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "header case and spaces": CLEAN.replace("task,min_distinct_agents", " TASK ,Min distinct Agents"),
    "empty rows": "\n;;;\n" + SEMICOLONS.replace("\n", "\n;;;\n\n"),
    "title rows": "Cases, second draft;;;\nTask;;;\n" + SEMICOLONS,
    "empty columns": "".join(f";{line};;\n" for line in SEMICOLONS.splitlines()),
    "short rows": CLEAN.replace('castle",\n', 'castle"\n'),
    "header repeated": CLEAN + CLEAN.splitlines()[0],
    "whole number as a decimal": CLEAN.replace(",3,", ",3.0,"),
    "decimal comma": SEMICOLONS.replace(";3;", ";3,00;"),
    "exponent": CLEAN.replace(",3,", ",3.00E+00,"),
    "total row": CLEAN + "Total,3,,",
}


@pytest.mark.parametrize(
    ("text", "tasks"),
    [
        ("name,task,max_turns\nA,One,2\nSubtotal,,2\nB,Two,2\nTotal,,4", ["One", "Two"]),
        ("no.,task\n1,One\nTotal,1", ["One"]),
        ("```csv\nname,task\nA,One\nTotal:,\n```", ["One"]),
        ("name,task\nA,One\nTotal,Add up my bill", ["One", "Add up my bill"]),
        ("task,keywords\nTotal,sum\n12,total", ["Total", "12"]),
    ],
)
def test_a_row_of_totals_is_left_out_whichever_column_names_it(text, tasks):
    assert [case.task for case in read(text)] == tasks


def read(text, name="cases.csv"):
    return casefile.read(text.encode(), name).cases


@pytest.mark.parametrize("form", SAVED)
def test_a_sheet_gives_the_same_cases_however_it_was_saved(form):
    assert read(SAVED[form]) == CASES


@pytest.mark.parametrize(("text", "name"), [(YAML, "c.yml"), (JSON, "c.JSON"), (YAML, ""), (JSON, ""), (CLEAN, "")])
def test_every_format_gives_the_same_cases(text, name):
    assert read(text, name) == read("\ufeff" + text, name) == CASES


@pytest.mark.parametrize(
    ("cell", "keywords"),
    [
        ("a,b", ["a", "b"]),
        ("a; b;", ["a", "b"]),
        ("a | b", ["a", "b"]),
        ("a\nb", ["a", "b"]),
        ("[a, b]", ["a", "b"]),
        ("['a', 'b']", ["a", "b"]),
        ('["a, b"]', ["a, b"]),
        ("[]", []),
        ("Paris, France; Rome", ["Paris, France", "Rome"]),
        ("2,800, CNY", ["2,800", "CNY"]),
        ("美元，欧元", ["美元", "欧元"]),
        ("007", ["007"]),
    ],
)
def test_a_cell_holds_a_list(cell, keywords):
    out = io.StringIO()
    csv.writer(out).writerows([["task", "keywords"], ["Go", cell]])
    assert read(out.getvalue())[0].keywords == keywords


def test_messages_answers_and_inputs_keep_their_commas():
    (case,) = read('task,follow ups,answers,inputs\nGo,"Now, back","yes\nRome, please","topic: a, b\nurl=http://x"')
    assert case.follow_ups == ["Now, back"]
    assert case.answers == ["yes", "Rome, please"]
    assert case.inputs == {"topic": "a, b", "url": "http://x"}


def test_one_column_is_never_divided():
    assert [case.task for case in read('Task\nRome, then Paris; then home\n"a, b"')] == [
        "Rome, then Paris; then home",
        "a, b",
    ]


def test_a_column_that_is_no_key_is_left_out_with_a_note():
    found = casefile.read(b"Ticket,task\n12,Go\n", "cases.csv")
    assert found.cases == [Case(task="Go")]
    assert found.notes == ["The column “Ticket” is not a key of a case, and was left out."]


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("", "c.csv", "is empty"),
        ("prompt,keywords\nGo,a", "c.csv", "No column is named task"),
        ("task,keywords\n", "c.csv", "holds no case"),
        ("task,Keywords,keywords\nGo,a,b", "c.csv", "Two columns are named keywords"),
        ("task,keyword\nGo,a", "c.csv", "Did you mean keywords?"),
        ("task,keywords\nGo,a,b", "c.csv", "Line 2: “b” is under no column"),
        ('task,keywords\n"Go,a\nStop,b\n', "c.csv", "Line 2: a cell opens with a quotation mark"),
        ("task,keywords\nGo,a\n\n,b", "c.csv", "Line 4, task: every case needs one"),
        ("task,max_turns\nGo,few", "c.csv", "Line 2, max_turns: “few” is not a number"),
        ("task,max_turns\nGo,2.5", "c.csv", "fractional part"),
        ("task,max_turns\nGo,0", "c.csv", "greater than or equal to 1"),
        ("task: Go", "c.yaml", "A cases file is a list"),
        ("- Go", "c.yaml", "Case 1: a case is a mapping"),
        ("- {task: Go, keyword: a}", "c.yaml", "Case 1, keyword: a case has no such key; did you mean keywords?"),
        ("- {task: Go, keywords: ['']}", "c.yaml", "one of its items is empty"),
        ("- {task: Go, handoffs: [a]}", "c.yaml", "from -> to"),
        ("- task: Go\n keywords: [a", "c.yaml", "ine 2"),
        ("task\n" + "Go\n" * 1001, "c.csv", "the most is 1,000"),
        ("task\n" + "x" * 1_000_001, "c.csv", "1 MB"),
        ("x" * 2_000_001, "c.csv", "larger than 2 MB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_file_that_cannot_be_read_one_way_names_the_cause(text, name, cause):
    with pytest.raises(Refused) as refusal:
        read(text, name)
    assert cause in refusal.value.message


def test_another_encoding_is_refused_with_what_to_do():
    with pytest.raises(Refused, match="CSV UTF-8"):
        casefile.read(CLEAN.encode("cp1252"), "cases.csv")


def test_what_no_database_can_hold_is_replaced():
    assert read('[{"task": "a\\u0000b"}]', "c.json")[0].task == "a\ufffdb"


def test_an_export_holds_no_formula():
    exported = casefile.write([Case(task="=1+1", keywords=["@home"], rubric="-x")], "csv").decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(exported)))[1] == ["'=1+1", "'@home", "'-x"]


@pytest.mark.parametrize("text", ["+1", "\t=1", "\r\n =1", "＝1"])
def test_no_column_of_an_export_begins_as_a_formula(text):
    case = Case(name=text, task=text, follow_ups=[text], inputs={text: text}, required_agents=[text], rubric=text)
    row = list(csv.reader(io.StringIO(casefile.write([case], "csv").decode("utf-8-sig"))))[1]
    assert [cell[0] in "'[{" for cell in row] == [True] * 6


TEXT = st.text("ab ,;|:=\"'[]{}\n-é1", min_size=1, max_size=8).map(str.strip).filter(bool)
ANY_CASE = st.builds(
    Case,
    task=TEXT,
    follow_ups=st.lists(TEXT, max_size=2),
    inputs=st.dictionaries(TEXT, TEXT, max_size=2),
    keywords=st.lists(TEXT, max_size=3),
    no_guardrail=st.booleans(),
)


@pytest.mark.parametrize("form", casefile.MEDIA_TYPES)
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(cases=st.lists(ANY_CASE, min_size=1, max_size=3))
def test_an_export_reads_back_as_the_same_cases(form, cases):
    assert casefile.read(casefile.write(cases, form), f"cases.{form}").cases == cases


def test_numbers_among_keywords_stay_as_typed():
    assert read("- {task: 1e3, keywords: [3.10, True]}", "c.yaml") == [Case(task="1e3", keywords=["3.10", "True"])]
