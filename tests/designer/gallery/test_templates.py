import json
import random

import pytest

from designer import gallery
from designer.gallery.argument import team_document
from designer.picture import mermaid, svg
from swarmstudio.engine import lint, teamfile
from swarmstudio.engine.ports import ModelError
from swarmstudio.errors import Refused
from swarmstudio.tools.supplies import Supplies
from swarmstudio.tools.toolbox import open_toolbox
from tests.designer.gallery.dry import dry_run
from tests.engine.script import call, play, say
from tests.support.mutation import mutants

every_template = pytest.mark.parametrize("template", gallery.templates(), ids=lambda template: template.slug)


@pytest.fixture
async def run_template():
    async with open_toolbox(Supplies()) as toolbox:

        async def run(name, replies):
            template = gallery.find(name)
            return await play(template.document, replies, template.task, inputs=template.inputs, toolbox=toolbox)

        yield run


def results(run):
    return [finished.result for finished in run.of("tool_finished")]


@every_template
def test_a_template_has_no_warning_and_survives_export(template):
    assert lint.check(template.document, lint.Setup()) == []
    assert teamfile.load(teamfile.dump(template.document)) == template.document
    assert template.inputs.keys() == template.document.get("inputs", {}).keys()
    assert gallery.find(template.title) == template


@every_template
async def test_a_template_finishes_under_dry_run(template):
    run = await dry_run(template.document)
    assert run.summary.status == "completed"
    assert [event.result for event in run.log if event.type == "tool_finished" and event.error] == []


@every_template
async def test_a_changed_template_gets_an_error_or_else_runs_and_draws(template):
    ran = 0
    for mutant in mutants(template.document, random.Random(template.slug), 40):
        problems = lint.check(mutant, lint.Setup())
        for problem in problems:
            assert problem.fix is None or problem.fix.apply(mutant) != mutant
        if not any(problem.code in ("invalid", "bad_name") for problem in problems):
            assert svg.draw(teamfile.parse(mutant)).endswith("</svg>")
            assert mermaid.draw(teamfile.parse(mutant)).startswith("flowchart")
        if not lint.errors(problems):
            ran += 1
            assert (await dry_run(mutant)).summary.status in ("completed", "failed")
    assert ran


@pytest.mark.parametrize("name", ["Travel desk", "TRAVEL_DESK", " travel-desk "])
def test_a_template_is_found_however_its_name_is_spelt(name):
    assert team_document(name)["name"] == "Travel desk"


def test_changing_a_template_leaves_the_gallery_alone():
    gallery.find("supervisor").document["nodes"].clear()
    assert len(gallery.find("supervisor").document["nodes"]) == 4


def test_a_file_comes_before_a_template_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "supervisor").write_text("name: Mine\nnodes: {a: }")
    assert team_document("supervisor")["name"] == "Mine"


@pytest.mark.parametrize(
    ("name", "expected"), [("travel-dsk", "Did you mean travel-desk"), ("x" * 300, "cannot be read")]
)
def test_an_unknown_team_is_refused(name, expected):
    with pytest.raises(Refused, match=expected):
        team_document(name)


async def test_game_design_leaves_one_document(run_template):
    order = ["level_architect", "narrative_weaver", "lore_keeper", "playtest_simulator"]
    run = await run_template(
        "game-design-document", [*(say(f"Before {name}.", to=name) for name in order), say("Fun.")]
    )
    assert run.result == ("completed", "answered", " ".join(["mechanic_designer", *order]))
    assert "## mechanic_designer\n\nBefore level_architect." in run.summary.output
    assert run.summary.output.endswith("## playtest_simulator\n\nFun.\n")


async def test_travel_desk_finds_a_flight_and_then_a_hotel(run_template):
    replies = [
        say(to="flight"),
        say("", call("search_flights", origin="Beijing", destination="Tokyo")),
        say("", call("book_flight", flight_number="MU456")),
        say("Booked.", to="hotel"),
        say("", call("search_hotels", city="Tokyo")),
        say("Garden Inn."),
    ]
    run = await run_template("travel-desk", replies)
    assert run.result == ("completed", "answered", "general flight hotel")
    assert run.summary.output == "Booked.\n\nGarden Inn."
    assert "MU456 Beijing to Tokyo" in run.shown("hotel")
    assert "Garden Inn, Tokyo" in results(run)[2]


async def test_two_languages_passes_spanish_on(run_template):
    run = await run_template("two-languages", [say(to="Spanish_Agent"), say("Lima.")])
    assert run.summary.node_history == ["English Agent", "Spanish Agent"]


async def test_customer_service_refunds_only_once_a_person_approves(run_template):
    replies = [
        say("", call("query_order", order_id="1")),
        say("", call("apply_refund", order_id="1", reason="Faulty")),
        say("Refunded.", to="complaint"),
        say("", call("create_ticket", summary="Faulty", priority="high")),
        say("T-2041."),
    ]
    run = await run_template("customer-service", replies)
    assert (run.summary.status, len(results(run))) == ("waiting", 1)
    await run.answer(approve=True)
    assert run.result == ("completed", "answered", "order complaint")
    assert results(run)[2] == "Ticket T-2041 is open with high priority: Faulty"


async def test_currency_desk_talks_until_terminate(run_template):
    picks = ["打招呼", "美元欧元转换"]
    speakers = [say("你好！"), say("", call("run_python", code="round(200 * 1.10, 2)")), say("220 美元。TERMINATE")]

    def reply(prompt):
        if prompt.node != "manager":
            return speakers.pop(0)
        pick = picks.pop(0)
        return say("", call(next(offer.name for offer in prompt.offers if offer.target == pick), message="Go."))

    run = await run_template("currency-desk", reply)
    assert run.result == ("completed", "stop_phrase", "manager 打招呼 manager 美元欧元转换")
    assert (results(run), run.summary.output) == (["220.0"], "你好！\n\n220 美元。")


async def test_currency_desk_ends_though_nobody_says_terminate(run_template):
    def reply(prompt):
        return say("", call(prompt.offers[0].name, message="Go.")) if prompt.node == "manager" else say("Hello.")

    run = await run_template("currency-desk", reply)
    assert run.result == ("completed", "answered", "manager 美元欧元转换 manager 打招呼 manager 结束")


async def test_research_crew_works_in_order_on_its_topic(run_template):
    run = await run_template("research-crew", [say("Facts."), say("Draft."), say("Article.")])
    assert run.result == ("completed", "answered", "researcher writer reviewer")
    assert all("heat pumps" in prompt.system + prompt.messages[-1].text for prompt in run.model.prompts)


async def test_supervisor_gathers_its_workers_answers(run_template):
    manager = [
        say("", call("ask_researcher", task="Facts?"), call("ask_analyst", task="Payback?")),
        say("", call("ask_writer", task="Write.")),
        say("Buy them."),
    ]
    workers = {name: [say("Here.")] for name in ("researcher", "analyst", "writer")}
    run = await run_template("supervisor", {"manager": manager, **workers})
    assert run.result == ("completed", "answered", "manager researcher analyst manager writer manager")


async def test_content_and_tech_runs_both_swarms(run_template):
    replies = {
        "supervisor": [say("", call("ask_content", task="Post")), say("", call("ask_tech", task="Code")), say("Both.")],
        "content/researcher": [say("Facts.")],
        "content/writer": [say("Draft.")],
        "content/reviewer": [say("The post.")],
        "tech/coder": [say("Code.")],
        "tech/code_reviewer": [say("Fine.", to="tester")],
        "tech/tester": [say("The code.")],
    }
    _, *members = replies
    run = await run_template("content-and-tech", replies)
    assert run.summary.node_history == ["supervisor", *members[:3], "supervisor", *members[3:], "supervisor"]
    assert run.summary.output == "Both."


async def test_review_loop_goes_round_until_approved_and_signed_off(run_template):
    verdicts = [say(json.dumps({"approved": approved, "feedback": "Shorter."})) for approved in (False, True)]
    replies = {name: [say("One."), say("Two.")] for name in ("planner", "plain_writer", "bold_writer")}
    run = await run_template("review-loop", replies | {"editor": [say("First."), say("Second.")], "judge": verdicts})
    assert run.result == ("waiting", None, "planner plain_writer bold_writer editor judge " * 2 + "sign_off")
    await run.answer(text="Approve")
    assert (run.summary.status, run.summary.output) == ("completed", "Second.")


async def test_reason_and_act_chains_two_look_ups(run_template):
    replies = [
        say("", call("look_up_product", product="sofa")),
        say("", call("look_up_product", product="the Desk Lamp")),
        say("", call("look_up_supplier", supplier="s-17")),
        say("Porto."),
    ]
    run = await run_template("reason-and-act", replies)
    assert run.result == ("completed", "answered", "assistant")
    unknown, product, supplier = results(run)
    assert ("No such product" in unknown, "S-17" in product, "Porto" in supplier) == (True, True, True)


@pytest.mark.parametrize(("code", "path"), [("k7q2lm", "triage seats"), ("B4X9TR", "triage")])
async def test_airline_desk_changes_seats_only_on_the_customers_own_booking(run_template, code, path):
    replies = {
        "on_topic": [say('{"topic": "seats"}')],
        "triage": [say("", call("verify_booking", code=code, customer="c-2002")), say(to="seats"), say("Not yours.")],
        "seats": [say("", call("change_seat", seat="12A", customer="c-2002")), say("Moved.")],
    }
    run = await run_template("airline-desk", replies)
    assert run.result == ("completed", "answered", path)
    assert ("Customer c-1001 now has seat 12A on booking K7Q2LM." in results(run)) == ("seats" in path)


async def test_deep_research_takes_up_every_question(run_template):
    replies = {
        "planner": [say(json.dumps({"questions": ["Cost?", "Noise?", "Frost?"]}))],
        "researcher": [say("Cheap."), ModelError("Down."), say("Fine.")],
        "writer": [say("The report.")],
    }
    run = await run_template("deep-research", replies)
    assert (run.summary.output, run.summary.node_history.count("researcher")) == ("The report.", 3)
    assert "Cheap.\n\n[Item 2] Noise?\nThis question could not be researched." in run.shown("writer")
