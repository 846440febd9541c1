"""What cannot work is refused before any model is called, with what to do about it."""

import socket

import pytest

from swarmstudio import sdk
from tests.sdk.teams import PAIR, solo


def positional(a: int, /) -> str: ...


def untyped_for_json(connection: socket.socket) -> str: ...


def remember() -> str: ...


def http(host):
    return {"kind": "http", "url": f"https://{host}/", "headers": {"X-Key": "{secret.key}"}}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"team": "absent.yaml"}, "absent.yaml: The file cannot be read: No such file"),
        ({"team": "name: A\nnodes: {}"}, "not a file's text"),
        ({"team": {"name": "A", "nodes": {"a": {"promt": "x"}}}}, r"nodes\.a\.promt.*prompt"),
        ({"team": solo("search")}, r"(?s)no tool called `search`.*tools=\[\.\.\.\]"),
        ({"team": PAIR | {"inputs": {"city": "Where to"}}}, r"needs a value for: city \(Where to\)"),
        ({"team": PAIR | {"limits": {"max_cost": 1}}}, "price of openai/test-model is unknown"),
        ({"team": solo(find={"kind": "documents", "collection": "Help"})}, "only a studio has collections"),
        ({"team": solo(m={"kind": "mcp", "server": "git"})}, 'Pass servers={"git"'),
        ({"team": solo(a={"kind": "http", "url": "{address.crm}/x"})}, 'Pass addresses={"crm"'),
        ({"team": solo(a=http("a.test")), "secrets": {"key": None}}, 'Pass secrets={"key"'),
        ({"team": solo(a=http("a.test"), b=http("b.test")), "secrets": {"key": "k"}}, "to a.test and b.test"),
        ({"task": " "}, "The task is empty"),
        ({"model": None}, "names no model"),
        ({"model": "gpt"}, "Write connection/model"),
        ({"model": "anthropic/claude"}, "Set ANTHROPIC_API_KEY"),
        ({"model": "groq/llama"}, "set OPENAI_BASE_URL"),
        ({"tools": [lambda: 1]}, "a function with a name"),
        ({"tools": [remember]}, "already a tool called remember"),
        ({"tools": [positional]}, "all its arguments by name"),
        ({"tools": [untyped_for_json]}, "types that JSON can carry"),
        ({"files": ["absent.pdf"]}, "absent.pdf cannot be read"),
        ({"files": [("a.txt", b"")]}, "a.txt is empty"),
        ({"files": [("a.txt", b"a")] * 21}, "at most 20 files"),
        ({"servers": {"git": "git-mcp"}}, "The MCP server git is a mapping"),
        ({"addresses": {"crm": "crm.test"}}, "The address crm must start with http"),
        ({"studio": True}, "set SWARMSTUDIO_URL"),
        ({"studio": "https://studio.test"}, "set SWARMSTUDIO_TOKEN"),
    ],
)
def test_it_is_refused(given, message, model, model_server):
    with pytest.raises(sdk.Refused, match=message):
        sdk.run(**{"team": PAIR, "task": "Go.", "model": model} | given)
    assert model_server.requests == []


def test_a_bad_variable_is_named(model, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_BASE_URL", "localhost")
    with pytest.raises(sdk.Refused, match="OPENAI_BASE_URL must start with http"):
        sdk.run(PAIR, "Go.", model=model)
    monkeypatch.setenv("GEMINI_API_KEY_FILE", str(tmp_path / "absent"))
    with pytest.raises(sdk.Refused, match="GEMINI_API_KEY_FILE cannot be read"):
        sdk.run(PAIR, "Go.", model=model)


def test_a_misspelt_option_is_not_ignored():
    with pytest.raises(TypeError, match="Did you mean secrets"):
        sdk.run(PAIR, "Go.", secret={})
