import pytest
from django.apps import apps

from runs.access import Guest
from runs.actions import fork_run, start_team_run
from runs.guests import messages, tokens
from runs.guests.erasing import Erased, erase_guest
from runs.models import Run
from runs.worker.local import LocalWorker
from swarmstudio.engine.forks import Change
from swarmstudio.errors import Refused
from tests.runs.api.conftest import Api
from tests.runs.guests.conftest import ask
from tests.support.model_server import Gate, Say
from tests.support.runs import finish


def tables_with(word):
    def text(value):
        return bytes(value).decode(errors="replace") if isinstance(value, bytes | memoryview) else str(value)

    return {
        model._meta.label
        for model in apps.get_models()
        if any(word in text(value) for row in model._base_manager.values_list() for value in row)
    }


def test_one_call_leaves_nothing_of_a_guest_and_all_of_the_others(team, owner, editor, run_now):
    guest = Guest(team, "shop/xylophone 1")
    first = ask(guest, "remember xylophone")
    finish(fork_run(first, editor, Change(turn=1, redo=True)))
    waiting = ask(guest, "refund my xylophone", thread=first.thread_id)
    messages.send(guest, "The xylophone!", source="chat", thread=waiting.thread_id)
    tokens.issue_guest_token(team, owner, guest.id, {"name": "xylophone"})
    other = ask(Guest(team, "bob"), "remember trumpet")
    assert {"runs.Memory", "runs.KeptMessage", "guests.GuestToken"} < tables_with("xylophone")
    erased = Api(owner).delete(f"/teams/{team.id}/guests/shop%2Fxylophone%201").json()
    assert (erased["runs"], erased["versions"]) == (3, [])
    assert tables_with("xylophone") == set()
    assert (Run.objects.get(), "runs.Memory" in tables_with("trumpet")) == (other, True)


def test_each_caller_erases_only_their_own_guest_of_that_id(team, owner, editor, run_now):
    teams = ask(Guest(team, "g1"), "hello")
    owners, _ = (run_now(user, team.published, "hello", guest="g1") for user in (owner, editor))
    assert erase_guest(team, editor, "g1") == Erased(1, 0, [])
    with pytest.raises(Refused, match="Only owner"):
        erase_guest(team, editor, "g1")
    assert set(Run.objects.all()) == {teams, owners}
    erase_guest(team, owner, "g1", only="own")
    assert Run.objects.get() == teams


def test_a_run_that_is_at_work_is_stopped_and_stores_nothing_more(team, owner, model):
    gate = Gate()
    model.answer(lambda seen: Say("A xylophone.", gate=gate))
    with LocalWorker() as worker:
        start_team_run(Guest(team, "ann"), "xylophone", source="chat")
        assert gate.reached.wait(30)
        assert erase_guest(team, owner, "ann").runs == 1
        gate.released.set()
        worker.wait()
    assert tables_with("xylophone") == set()
