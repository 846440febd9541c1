import threading

import pytest
from playwright.sync_api import expect

from designer.connections import directory, pulls
from designer.connections.models import Pull
from swarmstudio.errors import Refused
from swarmstudio.jobs.runner import JobRunner
from tests.support.model_server import Gate, Raw
from tests.support.waiting import wait_for

HALF = {"status": "pulling abc", "digest": "abc", "total": 2_097_152, "completed": 1_048_576}


@pytest.fixture
def ollama(transactional_db, model_server):
    model_server.connect(provider="ollama")
    with JobRunner():
        yield directory.connections()["mock"]
    wait_for(lambda: not downloading(), "the download's thread to end")


def downloading():
    return any(pulls.JOB in thread.name for thread in threading.enumerate())


def test_an_admin_connects_ollama_and_pulls_a_model(studio, page, staff, model_server, check_accessibility):
    gate = Gate()
    model_server.models, model_server.pull = [], Raw(HALF, gate, {"status": "success"})
    studio.log_in(page, staff, "/models/")
    check_accessibility(page)
    page.get_by_role("link", name="Ollama").click()
    page.get_by_label("Address").fill(model_server.root)
    page.get_by_role("button", name="Save and test").click()

    page.get_by_label("Model to pull").fill("tiny")
    page.get_by_role("button", name="Pull", exact=True).click()
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "1048576")
    check_accessibility(page)
    model_server.models = ["tiny:latest"]
    gate.release()

    expect(page.get_by_role("listitem").filter(has_text="ollama/tiny:latest")).to_contain_text("Default")
    expect(page.get_by_role("progressbar")).to_have_count(0)


@pytest.mark.parametrize(
    ("answer", "words"),
    [(Raw({"error": "file does not exist"}), "file does not exist"), (Raw(HALF), "ended before it was done")],
)
def test_a_failed_pull_says_why_and_can_be_tried_again(ollama, model_server, answer, words):
    model_server.pull = answer
    pulls.start(ollama, "tiny")
    assert words in wait_for(lambda: Pull.objects.get().problem)

    model_server.pull = Raw({"status": "success"})
    pulls.start(ollama, "tiny")

    wait_for(lambda: Pull.objects.get().done)


def test_a_running_pull_is_not_started_twice_and_can_be_stopped(ollama, model_server, client, staff):
    gate = Gate()
    model_server.pull = Raw(HALF, gate)
    first, second = pulls.start(ollama, "tiny"), pulls.start(ollama, "tiny")
    gate.wait_for_caller()
    assert (first, downloading()) == (second, True)
    client.force_login(staff)

    client.post(f"/models/connections/mock/pulls/{first.id}/delete/")

    wait_for(lambda: not downloading())
    assert [seen.body for seen in model_server.lookups] == [{"model": "tiny"}]


def test_a_pull_that_a_restart_cut_off_carries_on(transactional_db, model_server):
    gate = Gate()
    model_server.connect(provider="ollama")
    model_server.pull = Raw(HALF, gate)
    with JobRunner():
        pulls.start(directory.connections()["mock"], "tiny")
        gate.wait_for_caller()
    model_server.pull = Raw({"status": "success"})

    with JobRunner():
        wait_for(lambda: Pull.objects.get().done)


def test_only_ollama_pulls(db, model_server):
    model_server.connect()

    with pytest.raises(Refused, match="Only an Ollama server"):
        pulls.start(directory.connections()["mock"], "tiny")
