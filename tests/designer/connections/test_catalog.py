import pytest

from designer.connections import actions, catalog, directory
from designer.connections.models import Connection
from swarmstudio.errors import Refused
from swarmstudio.providers import TokenPrice

pytestmark = pytest.mark.django_db


def test_with_no_connection_there_is_only_the_dry_run(owner):
    assert (catalog.default_model(owner), catalog.model_choices()) == ("dry-run", ["dry-run"])


def test_ones_own_default_and_cap_come_before_the_studios(owner, stranger, model_server):
    model_server.connect(default=True)
    actions.set_default_model(owner, "mock/other")
    assert catalog.monthly_cap(owner) is None
    actions.set_cap(None, 5)
    actions.set_cap(owner, 0)

    assert [catalog.default_model(user) for user in (owner, stranger)] == ["mock/other", "mock/test-model"]
    assert [catalog.monthly_cap(user) for user in (owner, stranger)] == [0, 5]


def test_a_name_is_split_at_its_first_slash_and_gets_its_own_price(model_server):
    model_server.key = "sk-stored-key"
    model_server.connect(price=(1, 2), max_calls=3)
    actions.set_price(Connection.objects.get(), "org/big:8b", TokenPrice(5, 6))

    big, other = catalog.resolve("mock/org/big:8b"), catalog.resolve("mock/other")

    assert (big.model, big.price, big.key, big.max_calls) == ("org/big:8b", TokenPrice(5, 6), "sk-stored-key", 3)
    assert other.price == TokenPrice(1, 2)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("gpt-4o", "connection/model"),
        ("x/\0", "connection/model"),
        ("openai/gpt-4o", "OPENAI_API_KEY"),
        ("\0/m", "add one"),
    ],
)
def test_a_model_that_cannot_be_found_is_refused_with_the_fix(name, advice):
    with pytest.raises(Refused, match=advice):
        catalog.resolve(name)


def test_the_environment_gives_connections_whose_keys_are_never_stored(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai")
    monkeypatch.setenv("GEMINI_API_KEY", "for-gemini")
    monkeypatch.setenv("OLLAMA_HOST", "0.0.0.0")
    actions.limit_calls(directory.connections()["openai"], 7)

    setups = [catalog.resolve(f"{name}/m") for name in ("openai", "gemini", "ollama")]

    assert [(setup.url, setup.key, setup.max_calls) for setup in setups] == [
        ("https://api.openai.com/v1", "sk-for-openai", 7),
        ("https://generativelanguage.googleapis.com/v1beta/openai", "for-gemini", None),
        ("http://127.0.0.1:11434", "", 2),
    ]
    assert list(Connection.objects.values_list("sealed_key", flat=True)) == [""]
    monkeypatch.delenv("OPENAI_API_KEY")
    assert catalog.connection_names() == {"gemini", "ollama"}


def test_a_stored_connection_never_borrows_the_environments_key(monkeypatch, model_server):
    model_server.connect("openai")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai")

    setup = catalog.resolve("openai/m")

    assert (setup.url, setup.key) == (model_server.url, "")


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("gpu", "http://gpu:11434"),
        (":8000", "http://127.0.0.1:8000"),
        ("[::1]", "http://[::1]:11434"),
        ("gpu:80/ollama/", "http://gpu:80/ollama"),
        ("https://gpu.example.com", "https://gpu.example.com"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)

    assert catalog.resolve("ollama/m").url == url


@pytest.mark.parametrize(("variable", "value"), [("OPENAI_BASE_URL", "localhost/v1"), ("OPENAI_API_KEY", "clé")])
def test_a_bad_variable_is_named(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)

    with pytest.raises(Refused, match=variable):
        catalog.resolve("openai/m")
