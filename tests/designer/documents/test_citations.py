import json
import re

import pytest
from playwright.sync_api import expect

from designer import gallery
from designer.actions import create_team
from runs.chat.actions import set_chat
from runs.evals.cases import checks
from runs.evals.cases.behaviour import observe
from runs.findings import find
from runs.store import log
from runs.terminal.arguments import version_of
from swarmstudio.engine import citations
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state.fold import fold
from tests.designer.documents.library import add, work
from tests.support.documents import pdf
from tests.support.model_server import Say, call

TEMPLATE = gallery.find("Help desk with documents")


def desk(query, reply):
    """Searches, and then replies with the best passage's `cite` in place of {}."""

    def answer(seen):
        if seen.messages[-1]["role"] != "tool":
            return Say(call("search_help", query=query))
        return reply.format(json.loads(seen.messages[-1]["content"])["passages"][0]["cite"])

    return answer


def judged(run, **case):
    state = fold(log.read(run.id))
    failures = checks.failures(checks.Checks(**case), observe([state], run.output))
    return [each.message for each in find(Graph(run.version.spec), state)], [each.message for each in failures]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Free [doc:0a1b2c3d][doc:0a1b2c3d].", ["0a1b2c3d"]),
        ("(Doc: 0A1B2C3D, page 2) and 【doc:11111111，doc:22222222】", ["0a1b2c3d", "11111111", "22222222"]),
        ("See [the doc: here], [1] and doc:3.", []),
    ],
)
def test_references_are_read_as_models_write_them(text, labels):
    assert citations.labels_in(text) == labels


def test_an_edited_copy_of_the_template_gets_its_pages_while_it_still_searches_them(owner, run_now, model_server):
    model_server.connect(default=True)
    model_server.answer(desk(TEMPLATE.task, "45 days {}."))

    run = run_now(owner, version_of(TEMPLATE.document | {"settings": {"temperature": 0}}, owner))

    assert judged(run, cites=["returns.md"]) == ([], [])


def test_the_template_answers_from_its_own_pages_and_an_invented_source_is_caught(owner, run_now, model_server):
    model_server.connect(default=True)
    version = version_of(TEMPLATE.document, owner)
    case = {"cites": ["returns.md"], "no_invented_sources": True}

    model_server.answer(desk(TEMPLATE.task, "45 days {}."))
    honest = run_now(owner, version)
    model_server.answer(desk("express delivery", "Soon {}, and free [doc:deadbeef]."))
    inventive = run_now(owner, version)
    model_server.answer(lambda seen: honest.output)
    follow_up = run_now(owner, version, "Again?", thread=honest.thread)

    assert judged(honest, **case) == ([], [])
    assert judged(inventive, **case) == (
        ["desk cited “deadbeef” in turn 1, which no tool returned."],
        ["Not cited: returns.md.", "Cited, but no tool returned it: deadbeef."],
    )
    assert judged(follow_up) == ([], [])


def test_sources_open_for_a_guest_and_in_the_inspector(owner, studio, page, model_server, check_accessibility):
    model_server.connect(price=(1, 1), default=True)
    model_server.answer(desk("kettle descaling return", "Use vinegar {}[doc:deadbeef]."))
    team = create_team(owner, TEMPLATE.document, publish=True, template=TEMPLATE)
    add(owner.collections.get(), "manual.pdf", pdf("Contents", "Descale the kettle with <b>vinegar</b>."))
    work()
    page.goto(f"{studio.url}/chat/{set_chat(team, owner, enabled=True).key}/")
    page.get_by_role("textbox", name="Message").fill("My kettle is furred.")
    page.keyboard.press("Enter")

    page.get_by_label("Sources").get_by_text("[1] manual.pdf, page 2").click(timeout=60_000)

    expect(page.get_by_text("Descale the kettle with <b>vinegar</b>.")).to_be_visible()
    expect(page.get_by_text("Use vinegar [1].", exact=True)).to_be_visible()
    run = team.runs.get()
    (result,) = (event.result for event in log.read(run.id) if event.type == "tool_finished")
    assert "returns.md" in result
    assert not re.search("returns.md|45 days|/documents/", page.content())
    check_accessibility(page)

    studio.log_in(page, owner, run.get_absolute_url())
    page.get_by_text("[1] manual.pdf, page 2").first.click()
    expect(page.get_by_text("Invented source").first).to_be_visible()
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Open it in the document").first.click()
    expect(opened.value.locator(".passage:target")).to_contain_text("Page 2")
