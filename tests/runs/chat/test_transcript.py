import pytest

from runs.actions import answer_run
from runs.chat.actions import set_chat
from runs.models import Run
from runs.worker.local import LocalWorker
from swarmstudio.engine.events import Answered
from tests.runs.chat.test_setup_and_limits import Visitor

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_guest_is_not_shown_what_an_editor_answered_in_their_place(shop, owner, model_server):
    visitor = Visitor(set_chat(shop, owner, enabled=True))
    visitor.talk("A refund, please")
    run = Run.objects.get()
    model_server.answer(lambda seen: "We will write to you.")
    with LocalWorker() as worker:
        answer_run(run, owner, Answered(id=run.open_question["id"], text="Order 7. They complain a lot."))
        worker.wait()
    [exchange] = visitor.exchanges()
    assert (exchange["status"], [item["kind"] for item in exchange["items"]]) == (
        "done",
        ["reply", "question", "reply"],
    )
