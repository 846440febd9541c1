import json

import pytest

from designer.importers import convert
from designer.importers.folder import read_paths
from swarmstudio.engine import lint
from swarmstudio.errors import Refused
from tests.designer.gallery.dry import dry_run

AGENTS = """
grower: {role: Grower, goal: Grow., backstory: Patient., tools: [weather]}
seller: {role: Seller, goal: Sell., backstory: Loud.}
"""
TASKS = """
sell: {description: Sell the crop., expected_output: Takings., agent: grower}
sow: {description: "Sow {crop}.", expected_output: A plan., agent: farmer}
weed: {description: Weed., expected_output: Clean rows., context: [sow_seeds]}
unused: {notes: Not a task at all.}
"""
CREW = """
from crewai import LLM, Agent, Crew, Process, Task
from crewai.project import CrewBase, agent, crew, task, tool
from crewai_tools import ScrapeWebsiteTool, SerperDevTool
from farm.shapes import Plan, Scales

@CrewBase
class Farm:
    agents_config = "config/agents.yaml"
    tasks_config = "config/tasks.yaml"
    model = LLM(model="ollama/phi", temperature=0.2, api_key="not-a-real-key")

    @tool
    def weather(self):
        return SerperDevTool()

    @agent
    def farmer(self) -> Agent:
        return Agent(config=self.agents_config["grower"], llm=self.model, verbose=True)

    @agent
    def seller(self) -> Agent:
        return Agent(config=self.agents_config["seller"], tools=[Scales(), ScrapeWebsiteTool()])

    @task
    def sow_seeds(self) -> Task:
        return Task(config=self.tasks_config["sow"], output_pydantic=Plan)

    @task
    def weed(self) -> Task:
        return Task(config=self.tasks_config["weed"], agent=self.farmer(), tools=[ScrapeWebsiteTool()])

    @task
    def sell(self) -> Task:
        return Task(config=self.tasks_config["sell"], agent=self.seller(), context=[self.weed()])

    @crew
    def crew(self) -> Crew:
        return Crew(agents=self.agents, tasks=self.tasks, process=Process.sequential, memory=True)
"""
SHAPES = """
from pydantic import BaseModel, Field

class Row(BaseModel):
    crop: Literal["kale", "leek"]
    metres: float = 1

class Plan(BaseModel):
    rows: List[Row] = Field(..., description="From north to south")
    note: str | None = None
    start: date

class Scales(BaseTool):
    name: str = "Weigh crates"
    description: str = "Weighs them."

    def _run(self, crates: int, unit: str = "kg"):
        raise SystemExit
"""
NO_YAML = {
    "people.py": """
from crewai import Agent

class People:
    def guide(self):
        return Agent(role="Guide", goal="Show the town.", backstory="Born here.")

    def cook(self):
        return Agent(role="Cook", goal="Feed them.", backstory="Hungry.")
""",
    "main.py": '''
from textwrap import dedent
from crewai import Crew, Task
from people import People

class Outing:
    def __init__(self, town):
        self.town = town

    def _tip(self):
        return "Be brief."

    def run(self):
        people = People()
        guide, cook = people.guide(), people.cook()
        walk = Task(description=dedent(f"""
            Plan a walk in {self.town}.
            {self._tip()}"""), expected_output="A route.", agent=guide)
        lunch = Task(description="Plan lunch.", expected_output="A menu.", agent=cook)
        lunch.context = []
        jobs = [walk]
        jobs.append(lunch)
        return Crew(agents=[guide, cook], tasks=jobs).kickoff()

if __name__ == "__main__":
    place = input("Where? ")
    Outing(place).run()
''',
}


def farm(crew=CREW):
    return convert({"agents.yaml": AGENTS, "tasks.yaml": TASKS, "crew.py": crew, "shapes.py": SHAPES})


async def test_the_python_decides_the_order_the_agents_and_the_context():
    document = farm().document
    wired = [(name, node["role"], node.get("sees")) for name, node in document["nodes"].items()]
    assert wired == [("sow_seeds", "Grower", None), ("weed", "Grower", ["sow_seeds"]), ("seller", "Seller", ["weed"])]
    assert (document["nodes"]["weed"]["model"], list(document["inputs"])) == ("ollama/phi", ["crop"])
    assert lint.errors(lint.check(document)) == []
    assert (await dry_run(document)).result == ("completed", "answered", "sow_seeds weed seller")


def test_tools_become_built_ins_or_stand_ins_and_a_tasks_own_replace_its_agents():
    document = farm().document
    given = [node["tools"] for node in document["nodes"].values()]
    assert given == [["serper_dev_tool"], ["read_web_page"], ["weigh_crates", "read_web_page"]]
    assert document["tools"]["weigh_crates"]["parameters"] == {
        "type": "object",
        "properties": {"crates": {"type": "integer"}, "unit": {"type": "string"}},
        "required": ["crates"],
    }


def test_an_output_model_becomes_a_schema():
    schema = farm().document["nodes"]["sow_seeds"]["output_schema"]
    assert schema["required"] == ["rows", "start"]
    assert schema["properties"]["rows"]["items"]["properties"]["crop"] == {"enum": ["kale", "leek"]}
    assert schema["properties"]["note"] == {"anyOf": [{"type": "string"}, {"type": "null"}]}


def test_what_was_not_read_is_named_and_no_key_is_kept():
    result = farm()
    assert all(word in "\n".join(result.notes) for word in ("`unused`", "`date`", "`memory`", "`weigh_crates`"))
    assert "not-a-real-key" not in repr(result)


async def test_in_a_hierarchical_crew_a_manager_takes_each_task_and_asks_its_agent():
    document = farm(CREW.replace("Process.sequential", 'Process.hierarchical, manager_llm="gpt-4o"')).document
    asks = [(edge["from"], edge["to"]) for edge in document["edges"] if edge["kind"] == "delegate"]
    assert asks == [("sow_seeds", "farmer"), ("weed", "farmer"), ("sell", "seller")]
    assert (document["nodes"]["sell"]["model"], document["nodes"]["seller"]["role"]) == ("openai/gpt-4o", "Seller")
    assert (await dry_run(document)).summary.status == "completed"


def test_a_crew_with_no_yaml_is_read_from_its_folder(tmp_path):
    for name, text in {**NO_YAML, "private.py": "PASSWORD = 1"}.items():
        (tmp_path / name).write_text(text)
    files, name = read_paths([tmp_path])
    result = convert(files, name)
    guide, cook = result.document["nodes"].values()
    assert len(files) == 2
    assert (guide["role"], guide["task"]) == ("Guide", "Plan a walk in {place}.\nBe brief.")
    assert (cook["role"], cook["sees"]) == ("Cook", [])
    assert any("`place`" in note for note in result.notes)


def test_what_a_condition_decides_is_noted_and_not_guessed():
    main = NO_YAML["main.py"].replace(
        "        jobs.append(lunch)", "        if hungry():\n            jobs.append(lunch)"
    )
    result = convert(NO_YAML | {"main.py": main})
    assert list(result.document["nodes"]) == ["guide"]
    assert any("tasks are only known when it runs" in note for note in result.notes)


TEXTS = {
    "staff": {name: {"role": name.title(), "goal": "Bake.", "backstory": "Early."} for name in ("mixer", "baker")},
    "jobs": {"mix": {"description": "Mix {flour}.", "expected_output": "Dough."}, "bake": {"description": "Bake."}},
}
PAIR = """
from crewai import Agent, Crew, Task
a, b = Agent(role="A"), Agent(role="B")
one, two = Task(description="One.", agent=a), Task(description="Two.", agent=b)
"""


def wiring(result):
    return [(node.get("role"), node["task"]) for node in result.document["nodes"].values()]


def test_texts_are_picked_out_of_a_yaml_file_of_any_name_and_shape(tmp_path):
    (tmp_path / "bakery.yml").write_text(json.dumps(TEXTS))
    (tmp_path / "main.py").write_text("""
from crewai import Agent, Crew, Task
texts = yaml.safe_load(open("bakery.yml"))
staff = {}
for name, about in texts["staff"].items():
    staff[name] = Agent(role=about["role"], goal=about.get("goal"), allow_delegation=about.get("delegates", False))
mix = Task(description=texts["jobs"]["mix"]["description"].format(flour="rye"), agent=staff["mixer"])
bake = Task(**texts["jobs"]["bake"], agent=staff["baker"], context=[mix])
Crew(agents=list(staff.values()), tasks=[mix, bake])
""")
    result = convert(*read_paths([tmp_path]))
    assert wiring(result) == [("Mixer", "Mix rye."), ("Baker", "Bake.")]
    assert (result.document["nodes"]["baker"]["sees"], result.notes) == (["mixer"], [])


def test_a_key_that_both_yaml_files_have_is_read_from_the_one_that_is_meant():
    crew = """
cook = Agent(role=agents_config["soup"]["role"])
Crew(tasks=[Task(description=tasks_config["soup"]["description"], agent=cook)])
"""
    agents, tasks = "soup: {role: Cook, description: Wrong.}", "soup: {description: Stir., expected_output: Soup.}"
    result = convert({"crew.py": crew, "agents.yaml": agents, "tasks.yaml": tasks})
    assert (wiring(result), result.notes) == ([("Cook", "Stir.")], [])


@pytest.mark.parametrize(
    "ending",
    [
        "if page.button('Go'):\n    Crew(tasks=[one, two])",
        "jobs = [two]\njobs.insert(0, one)\nCrew(tasks=jobs)",
        "quick = False\nCrew(tasks=[one] if quick else [one, two])",
        "jobs = []\nfor name, job in {'x': one, 'y': None, 'z': two}.items():\n"
        "    if name != 'y':\n        jobs.append(job)\nCrew(tasks=jobs)",
        "Crew(tasks=[Task(description=f'{text}.', agent=who) for text, who in [('One', a), ('Two', b)]])",
    ],
)
def test_conditions_and_loops_on_known_values_are_followed(ending):
    assert wiring(convert({"crew.py": PAIR + ending})) == [("A", "One."), ("B", "Two.")]


@pytest.mark.parametrize(
    "ending",
    [
        "crew = Crew(tasks=[one])\ncrew.tasks.append(two)",
        "Crew(tasks=[one, Task(description='Two.', agent=two.agent)])",
        "jobs = [two, one]\nCrew(tasks=[jobs[-1], jobs[-2]])",
        "async def main():\n    await Crew(tasks=[one, two]).kickoff_async()",
        "try:\n    load()\nexcept OSError:\n    pass\nelse:\n    Crew(tasks=[one, two])",
        "def crew(*jobs):\n    return Crew(tasks=list(jobs))\ncrew(one, two)",
        "def job(text, *, who=a, **more):\n    return Task(description=text, **more, agent=who)\n"
        "Crew(tasks=[job('One.'), job('Two.', who=b)])",
        "def job(**keys):\n    return Task(**keys)\nCrew(tasks=[one, job(description='Two.', agent=b)])",
        "def who():\n    if broken():\n        return None\n    return b\ntwo.agent = who()\nCrew(tasks=[one, two])",
    ],
)
def test_other_ways_to_write_the_same_crew_give_the_same_team(ending):
    assert wiring(convert({"crew.py": PAIR + ending})) == [("A", "One."), ("B", "Two.")]


def test_tools_and_context_that_are_added_later_go_to_that_agent_or_task_alone():
    crew = """
shared = [ScrapeWebsiteTool()]
a, b, c = Agent(role="A", tools=shared), Agent(role="B", tools=shared), Agent(role="C")
d = Agent(config=agents_config["d"])
a.tools.append(Saw())
c.tools += [Saw()]
d.tools.append(Saw())
jobs = []
for who in (a, b, c, d):
    jobs.append(Task(description="Go.", agent=who, context=jobs))
jobs[3].context = [jobs[0]]
jobs[3].context.append(jobs[2])
Crew(tasks=jobs)
"""
    nodes = convert({"crew.py": crew, "agents.yaml": "d: {role: D, tools: [drill]}"}).document["nodes"].values()
    assert [node["tools"] for node in nodes] == [["read_web_page", "saw"], ["read_web_page"], ["saw"], ["drill", "saw"]]
    assert [node["sees"] for node in nodes] == [[], ["a"], ["a", "b"], ["a", "c"]]


def test_a_function_that_may_return_early_is_not_taken_at_its_last_line():
    who = "def who():\n    if ask():\n        return a\n    return b\n"
    result = convert({"crew.py": f"{PAIR}{who}two.agent = who()\nCrew(agents=[a, b], tasks=[one, two])"})
    assert wiring(result) == [("A", "One."), (None, "Two.")]
    assert "Nothing that was read gives the task `two` an agent, so its node has no role yet." in result.notes


def test_a_task_that_is_deleted_from_the_list_is_noted():
    result = convert({"crew.py": f"{PAIR}jobs = [one, two]\ndel jobs[0]\nCrew(tasks=jobs)"})
    assert any("tasks are only known when it runs" in note for note in result.notes)


def test_a_text_is_stripped_as_python_does_it():
    text = "' Go '.lstrip() + 'far'.strip('r') + ' now '.rstrip()"
    assert wiring(convert({"crew.py": f"{PAIR}Crew(tasks=[Task(description={text}, agent=a)])"})) == [
        ("A", "Go fa now")
    ]


def test_a_file_that_is_imported_whole_is_followed():
    main = "import parts\nfrom crewai import Crew\nCrew(tasks=[parts.two, parts.one])"
    assert wiring(convert({"parts.py": PAIR, "main.py": main})) == [("B", "Two."), ("A", "One.")]


@pytest.mark.parametrize(
    "ending",
    [
        "box = Box()\nif ask():\n    box.jobs.append(two)\nCrew(tasks=box.jobs)",
        "jobs = {'x': one}\nif ask():\n    jobs['y'] = two\nCrew(tasks=list(jobs.values()))",
        "jobs = [one]\nfor job in load():\n    jobs.append(job)\nCrew(tasks=jobs)",
    ],
)
def test_tasks_that_an_unknown_condition_adds_are_noted(ending):
    result = convert({"crew.py": f"{PAIR}class Box:\n    jobs = [one]\n{ending}"})
    assert wiring(result) == [("A", "One.")]
    assert any("tasks are only known when it runs" in note for note in result.notes)
    assert any("does not run the task `two`" in note for note in result.notes)


@pytest.mark.parametrize(("default", "model"), [(', "phi"', "ollama/phi"), ("", None)])
def test_a_model_from_a_variable_is_its_default_or_is_left_out(default, model):
    llm = f'name = os.getenv("MODEL"{default})\nllm = LLM(model=f"ollama/{{name}}")\n'
    result = convert({"crew.py": llm + 'Crew(tasks=[Task(description="Go.", agent=Agent(role="A", llm=llm))])'})
    assert result.document.get("model") == model
    assert ("`MODEL`" if model else "`llm`") in " ".join(result.notes)


def test_each_unknown_part_of_a_text_gets_an_input_of_its_own():
    task = 'Task(description=f"From {date.today()} for {ask_days()}.", agent=Agent(role="A"))'
    assert list(convert({"crew.py": f"Crew(tasks=[{task}])"}).document["inputs"]) == ["date_today", "ask_days"]


def test_the_python_is_never_run(tmp_path):
    farm(f"open({str(tmp_path / 'ran')!r}, 'w')\n{CREW}")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def crew(:", "crew.py: line 1: This is not valid Python"),
        ("a = 1\0", r"crew.py: (line 1: )?This is not valid Python"),
        ("import crewai", "makes no `Crew"),
        (CREW, "Give that file too"),
        ("a = 'x'\n" + "a = a + a\n" * 60, "too involved"),
        ("def f():\n" + "    f()\n" * 9 + "f()", "too involved"),
        ("a = 1" + " + 1" * 5000, "too deeply|not valid Python"),
        ("#" * 600_000, "larger than 500 kB"),
    ],
    ids=["syntax", "nul", "no crew", "no yaml", "growing", "recursive", "deep", "large"],
)
def test_python_that_cannot_be_read_is_refused_with_its_cause(source, cause):
    with pytest.raises(Refused, match=cause):
        convert({"crew.py": source})


@pytest.mark.parametrize(
    "older", ['{"name": "A", "team_type": "X"}', '{"type": "twoagents", "summary_method": "last"}']
)
def test_an_older_autogen_format_is_named(older):
    with pytest.raises(Refused, match="older AutoGen format"):
        convert({"team.json": older})


def test_a_json_file_may_have_comments():
    assert convert({"a.json": '// Ours\n{"name": "A", "nodes": {"a": {"prompt": "Hi."}}}'}).document["name"] == "A"


@pytest.mark.parametrize(
    ("code", "task"),
    [
        ('"Sow {} in {}.".format("rye", "May")', "Sow rye in May."),
        ('"Sow {1} in {0}.".format(month(), "rye")', "Sow rye in {value0}."),
        ('"Sow {{crop}} in {month}.".format(month="May")', "Sow {crop} in May."),
    ],
)
def test_format_is_followed_as_python_does_it(code, task):
    crew = f"Crew(tasks=[Task(description={code}, agent=Agent(role='Grower'))])"
    (node,) = convert({"crew.py": crew}).document["nodes"].values()
    assert node["task"] == task


def crew_with_output(imports):
    return f"""
from crewai import Agent, Crew, Task
{imports}
writer = Agent(role="Writer", goal="Write.", backstory="Keen.")
write = Task(description="Write.", expected_output="Text.", agent=writer, output_pydantic=Report)
Crew(agents=[writer], tasks=[write])
"""


def output_schema(files):
    (node,) = convert(files).document["nodes"].values()
    return node["output_schema"]


@pytest.mark.parametrize(
    ("imports", "field"),
    [("from app.sales.shapes import Report", "sales"), ("from stock.shapes import Report", "stock")]
    + [(f"from {near} import Report", "sales") for near in (".shapes", "shapes")],
)
def test_python_files_of_one_name_are_told_apart_by_their_folders(imports, field):
    shapes = {f"app/{name}/shapes.py": f"class Report(BaseModel):\n    {name}: int" for name in ("sales", "stock")}
    assert list(output_schema(shapes | {"app/sales/crew.py": crew_with_output(imports)})["properties"]) == [field]
    with pytest.raises(Refused, match=r"`shapes` may be app/sales/shapes\.py or app/stock/shapes\.py"):
        convert(shapes | {"app/crew.py": crew_with_output("from shapes import Report")})


def test_an_output_model_has_the_fields_of_all_its_bases_and_the_nearest_counts():
    models = """
class Dated(BaseModel):
    day: str
    size: int
class Sized(BaseModel):
    size: float = 0
    unit: str
    note: str
class Report(Dated, Sized):
    note: str = ""
"""
    schema = output_schema({"crew.py": crew_with_output(models)})
    types = {name: field["type"] for name, field in schema["properties"].items()}
    assert types == {"day": "string", "size": "integer", "unit": "string", "note": "string"}
    assert sorted(schema["required"]) == ["day", "size", "unit"]
