from runs import actions
from runs.store import log
from swarmstudio import plugins
from swarmstudio.engine.ports import Hooks
from tests.runs.teams import SIGN_OFF


def test_hooks_get_every_event_of_a_run_that_is_stopped_with_no_worker(owner, run_now, monkeypatch):
    heard = []

    class Listener(Hooks):
        def on_event(self, run_id, event):
            heard.append((run_id, event))

    monkeypatch.setattr(plugins, "hooks", Listener)
    waiting = actions.cancel_run(run_now(owner, SIGN_OFF, "First."), owner)
    queued = actions.cancel_run(actions.start_run(owner, waiting.version, "Next.", thread=waiting.thread), owner)

    for run in (waiting, queued):
        assert [event for run_id, event in heard if run_id == str(run.id)] == log.read(run.id)
    assert [event.history[0].task for _, event in heard if event.type == "run_started" and event.history] == ["First."]
