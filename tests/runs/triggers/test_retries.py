from runs.models import Run
from runs.triggers import actions
from tests.runs.triggers.test_incoming import post


def test_a_retry_gets_its_run_though_the_trigger_was_edited_meanwhile(add, team, owner):
    url, key = add(kind="webhook").json()["url"], {"webhook-id": "msg_1"}
    first = post(url, **key)
    actions.change(team, owner, team.triggers.get().id, {"task": "Sum up: {body}"})
    again = post(url, **key)
    assert (again.status_code, again.json(), team.triggers.get().problem) == (202, first.json(), "")
    assert (post(url, "Another body.", **key).status_code, Run.objects.count()) == (409, 1)
