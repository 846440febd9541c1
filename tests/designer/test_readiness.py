import pytest
from django.db import connection

from designer import actions
from swarmstudio import bounded


@pytest.mark.slow
def test_no_transaction_waits_for_a_teams_schemas(transactional_db, owner, monkeypatch):
    in_transaction, run = [], bounded.run
    monkeypatch.setattr(bounded, "run", lambda *job: in_transaction.append(connection.in_atomic_block) or run(*job))

    def team(pattern):
        tool = {"kind": "fixed", "parameters": {"type": "object", "properties": {"code": {"pattern": pattern}}}}
        step = {"kind": "tool", "tool": "file", "arguments": {"code": "A1"}}
        return {"name": "Filing", "nodes": {"step": step}, "tools": {"file": tool}}

    actions.create_team(owner, team("^A[0-8]$"), publish=True)
    actions.save_version(actions.create_team(owner, team("^A[0-7]$")), owner, published=True)
    assert in_transaction == [False] * 4
