import sys
from contextvars import ContextVar
from datetime import timedelta

import pytest

from swarmstudio import sdk
from swarmstudio.engine.runner.journal import now
from tests.sdk.teams import results, solo
from tests.support import mcp_server
from tests.support.model_server import Say, call

REFUND = solo(refund={"kind": "fixed", "description": "Pays back.", "reply": "A stand-in.", "approval": True})


@pytest.fixture
def paid():
    return []


@pytest.fixture
def waiting(model, model_server, paid):
    def refund(amount: int) -> str:
        paid.append(amount)
        return "Paid."

    def start(team=REFUND):
        model_server.script(Say(call("refund", amount=90)), "Settled.")
        return sdk.run(team, "Go.", model=model, tools=[refund])

    return start


def test_functions_are_tools_and_see_the_caller_s_context(model, model_server, caplog):
    customer = ContextVar("customer")
    customer.set("c7")

    def order(number: int) -> dict:
        """Looks an order up."""
        return {"next": number + 1, "of": customer.get()}

    async def stock(item: str) -> str:
        raise sdk.ToolError(f"No {item}.")

    def broken() -> str:
        raise KeyError("a-password")

    model_server.script(Say(call("order", number="4"), call("stock", item="tea"), call("broken")), "Done.")
    result = sdk.run(solo("order", "stock", "broken"), "Go.", model=model, tools=[order, stock, broken])

    assert results(result) == ['{"next":5,"of":"c7"}', "No tea.", "broken failed with KeyError. The log has more."]
    assert model_server.requests[0].body["tools"][0]["function"]["description"] == "Looks an order up."
    assert "a-password" in caplog.text


def test_a_function_replaces_the_file_s_tool_and_keeps_its_given_values(model, model_server):
    def search(query: str, account: str) -> str:
        return f"{query} for {account}"

    tool = {"kind": "documents", "collection": "Help", "description": "Finds help.", "given": {"account": "a1"}}
    model_server.script(Say(call("search", query="bags", account="other")), "Done.")
    result = sdk.run(solo(search=tool), "Go.", model=model, tools=[search])

    offered = model_server.requests[0].body["tools"][0]["function"]
    assert (offered["description"], list(offered["parameters"]["properties"])) == ("Finds help.", ["query"])
    assert results(result) == ["bags for a1"]


def test_a_dry_run_calls_no_function():
    def pay() -> str:
        pytest.fail("it was called")

    team = {"name": "Pay", "nodes": {"a": {"kind": "tool", "tool": "pay"}}, "tools": {"pay": {"kind": "fixed"}}}
    result = sdk.run(team, "Go.", model="dry-run", tools=[pay])
    assert results(result) == ["(This is a dry run, so pay was not called.)"]


def test_a_function_that_the_team_does_not_use_is_pointed_out():
    def serch() -> str: ...

    with pytest.warns(UserWarning, match="has a tool called serch") as warned:
        sdk.run(solo(search={"kind": "fixed"}), "Go.", tools=[serch])
    assert warned[0].filename == __file__


def test_an_approval_waits_takes_changed_arguments_and_acts_once(waiting, paid, model):
    first = waiting()
    assert (first.status, first.pending[0].arguments, paid) == ("waiting", {"amount": 90}, [])
    with pytest.raises(sdk.Refused, match="True or False"):
        sdk.resume(first, "yes")
    with pytest.raises(sdk.Refused, match="do not suit refund"):
        sdk.resume(first, True, arguments={"amount": "lots"})
    with pytest.raises(sdk.Refused, match="has not ended"):
        sdk.run(solo(), "Next.", model=model, after=first)

    ended = sdk.resume(first, True, arguments={"amount": 40})

    assert (ended.status, ended.output, ended.id, paid) == ("completed", "Settled.", first.id, [40])
    assert ended.events[: len(first.events)] == first.events
    with pytest.raises(sdk.Refused, match="no longer waits"):
        sdk.resume(first, True)
    with pytest.raises(sdk.Refused, match="waits for no answer"):
        sdk.resume(ended, True)


async def test_a_refusal_tells_the_model_why(waiting, paid, model_server):
    assert (await sdk.aresume(waiting(), False, reason="Too much.")).status == "completed"
    assert paid == []
    assert "Too much." in model_server.requests[-1].messages[-1]["content"]


def test_an_approval_after_its_deadline_is_a_refusal(waiting, paid, monkeypatch):
    first = waiting(solo(refund=REFUND["tools"]["refund"] | {"approval_timeout": 600}))
    monkeypatch.setattr("swarmstudio.sdk.execution.now", lambda: now() + timedelta(hours=1))
    assert [event.expired for event in sdk.resume(first, True).events if event.type == "answered"] == [True]
    assert paid == []


def test_questions_are_answered_within_a_stream_or_after_it(model, model_server):
    model_server.script(*(Say(call("ask_user", question=text)) for text in ("Where?", "When?")), "Booked.")
    stream = sdk.stream(solo("ask_user"), "Go.", model=model)
    for event in stream:
        if event.type == "asked" and event.prompt == "Where?":
            stream.answer(event, "Oslo")
    stream.answer(stream.result.pending[0], "Friday")
    assert list(stream)[-1].type == "run_ended"
    assert results(stream.result) == ["Oslo", "Friday"]


def test_a_secret_is_sent_to_its_host_and_never_shown(model, model_server, website):
    website.serve("/v2/me", "Your key is k-123456789.")
    tool = {"kind": "http", "url": "{address.crm}/me", "headers": {"X-Key": "{secret.crm}"}}
    given = {"model": model, "addresses": {"crm": website.url("/v2/")}}
    model_server.script(*[Say(call("me")), "Done."] * 2)

    result = sdk.run(solo(me=tool), "Go.", secrets={"crm": "k-123456789"}, **given)
    elsewhere = sdk.run(solo(me=tool), "Go.", secrets={"crm": sdk.SecretValue("crm.test", "k-123456789")}, **given)

    assert [request.headers["X-Key"] for request in website.requests] == ["k-123456789"]
    assert results(result)[0].startswith("Your key is")
    assert "k-123456789" not in str(result.events)
    assert "is for crm.test" in results(elsewhere)[0]


def test_a_private_host_must_be_allowed(model, model_server, website):
    team = solo(ping={"kind": "http", "url": website.url()})
    model_server.script(*[Say(call("ping")), "Done."] * 2)
    assert results(sdk.run(team, "Go.", model=model))[0].endswith("The program can pass it in allowed_hosts.")
    assert website.requests == []
    assert results(sdk.run(team, "Go.", model=model, allowed_hosts=["api.test"])) == ["ok"]


@pytest.mark.slow
def test_an_mcp_server_is_started_for_the_run(model, model_server):
    server = {"command": sys.executable, "args": [mcp_server.__file__]}
    team = solo(sums={"kind": "mcp", "server": "local", "only": ["add"]})
    model_server.script(lambda seen: Say(call(seen.body["tools"][0]["function"]["name"], a=2, b=3)), "Five.")
    assert results(sdk.run(team, "Go.", model=model, servers={"local": server})) == ["5"]
