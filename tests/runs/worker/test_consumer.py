from types import SimpleNamespace

from runs import worker


def test_a_queue_reader_that_fails_to_start_is_logged_and_started_again(monkeypatch, caplog):
    host, made = SimpleNamespace(stopping=False, capacity=1), []

    def controller(**options):
        made.append(options)
        if len(made) == 1:
            raise RuntimeError("Not this time.")
        return SimpleNamespace(start=lambda: setattr(host, "stopping", True))

    monkeypatch.setattr(worker, "app", SimpleNamespace(WorkController=controller))
    monkeypatch.setattr(worker, "time", SimpleNamespace(sleep=lambda _: None))

    worker._consume(host)

    assert len(made) == 2
    assert "Not this time." in caplog.text
