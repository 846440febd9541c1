import html
import json
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarmstudio import bounded, redaction
from swarmstudio.engine.ports import ToolError
from swarmstudio.tools.supplies import HttpServer, SecretValue, StdioServer, Supplies
from tests.tools.calling import KEY, SUPPLIES

ENCODERS = {
    "plain": str,
    "path": quote,
    "query": lambda text: quote(text, safe=""),
    "form": quote_plus,
    "query twice": lambda text: quote(quote(text, safe=""), safe=""),
    "json": lambda text: json.dumps(text)[1:-1],
    "json twice": lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    "json with slashes": lambda text: json.dumps(text, ensure_ascii=False)[1:-1].replace("/", "\\/"),
    "html": html.escape,
    "base64": lambda text: b64encode(text.encode()).decode(),
    "hex": lambda text: text.encode().hex(),
}


def redactor_of(**values):
    return Supplies(secrets={name: SecretValue("api.test", value) for name, value in values.items()}).redactor


@pytest.mark.parametrize("encode", ENCODERS.values(), ids=ENCODERS)
def test_secret_is_redacted_in_its_encoded_forms(encode):
    assert SUPPLIES.redactor.redact(f"got <{encode(KEY)}>") == "got <[secret KEY]>"


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=8, max_size=30))
def test_any_secret_is_redacted_in_every_form(value):
    redactor = redactor_of(K=value)
    for name, encode in ENCODERS.items():
        assert "[secret K]" in redactor.redact(encode(value)), name


@pytest.mark.parametrize("encode", [b64encode, urlsafe_b64encode])
@pytest.mark.parametrize("user", ["a:", "ab:", "abc:"])
def test_secret_is_redacted_inside_a_longer_base64_text(encode, user):
    redacted = SUPPLIES.redactor.redact(encode(f"{user}{KEY}!".encode()).decode())
    assert len(redacted.replace("[secret KEY]", "")) <= 12


def test_secret_that_begins_with_another_is_redacted_whole():
    assert redactor_of(SHORT="abcd", LONG="abcd-efgh").redact("abcd-efgh abcd") == "[secret LONG] [secret SHORT]"


def test_servers_credentials_are_redacted_but_not_their_short_settings():
    servers = {
        "a": StdioServer(("a",), {"TOKEN": "token-of-a", "DEBUG": "true"}),
        "b": HttpServer("http://b.test/?key=key-in-url", {"Authorization": "Bearer token-of-b"}),
    }
    redacted = Supplies(servers=servers).redactor.redact("true token-of-a token-of-b key-in-url")
    assert redacted == "true [secret TOKEN] [secret Authorization] [secret key]"


@pytest.mark.parametrize("name", ["DB_PASSWORD", "PGPASSWORD", "apiKey", "X-Auth", "Authorization", "CARD_PIN"])
def test_a_short_value_is_redacted_if_its_name_is_a_credentials(name):
    redactor = Supplies(servers={"a": StdioServer(("a",), {name: "hunter2"})}).redactor
    assert redactor.redact("app:hunter2@db") == f"app:[secret {name}]@db"


def test_a_short_setting_whose_name_is_only_like_a_credentials_is_left():
    settings = {
        "USE_AUTH": "True",
        "TOKEN": "",
        "API_KEY": "x",
        "MAX_TOKENS": "4096",
        "SORT_KEY": "name",
        "PWD": "/app",
    }
    text = " ".join(settings.values())
    assert Supplies(servers={"a": StdioServer(("a",), settings)}).redactor.redact(text) == text


def test_supplies_print_no_secret():
    assert "s3cr3t" not in repr(SUPPLIES)


@pytest.mark.slow
async def test_a_result_that_cannot_be_searched_in_time_is_withheld(monkeypatch):
    monkeypatch.setattr(redaction, "_BUDGET", bounded.Budget(0.2))
    redactor = redactor_of(SLASHES="x" + "\\" * 30 + "-")
    with pytest.raises(ToolError, match="withheld"):
        await bounded.settled(redactor.redact, "x" + "\\" * 120)
