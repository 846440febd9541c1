import pytest
from django.template.loader import render_to_string

from designer.connections import catalog
from designer.connections.models import Connection, DefaultModel, Price
from swarmstudio.providers.extras import Extras

KEY = "sk-typed-0123456789"
PAGE = "/models/connections/mock/"


@pytest.fixture
def admin(client, staff):
    client.force_login(staff)
    return client


def add(admin, url, preset="other", **fields):
    return admin.post(f"/models/add/{preset}/", {"name": "mock", "url": url, **fields}, follow=True)


def test_adding_a_connection_tests_it_and_its_only_model_becomes_the_default(admin, owner, model_server):
    model_server.key = KEY

    page = add(admin, f" {model_server.url}/chat/completions/ ", key=f" {KEY} ")

    assert "mock answers, and has 1 model." in page.text
    assert catalog.default_model(owner) == "mock/test-model"
    assert catalog.resolve("mock/test-model").key == KEY
    assert KEY not in page.text + admin.get("/models/").text + str(list(Connection.objects.values()))


def test_among_several_models_the_admin_chooses(admin, owner, model_server):
    model_server.models = ["small", "<b>big</b>", "bad\0name"]

    page = add(admin, f"{model_server.root}/v1", "ollama", max_calls=2)
    assert catalog.model_choices() == ["mock/<b>big</b>", "mock/small", "dry-run"]
    assert (catalog.default_model(owner), "<b>big" in page.text) == ("dry-run", False)
    admin.post("/models/", {"studio-model": "mock/small"})

    assert catalog.default_model(owner) == "mock/small"


@pytest.mark.parametrize("preset", ["other", "ollama"])
def test_a_failed_test_gives_the_servers_words_without_the_key(admin, model_server, preset):
    model_server.key = "another-key"

    page = add(admin, model_server.url, preset, key=KEY)

    assert "Incorrect API key provided: [key]" in page.text
    assert KEY not in page.text


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"url": "localhost:8000"}, "must start with http"),
        ({"url": "http://127.0.0.1:99999"}, "not a valid address"),
        ({"url": "http://me:secret@127.0.0.1/v1"}, "no password"),
        ({"name": "a/b"}, "Use letters"),
        ({"name": "taken"}, "already a connection"),
        ({"key": "clé"}, "no key has"),
        ({"max_calls": "0"}, "greater than or equal to 1"),
    ],
)
def test_a_bad_form_names_the_cause_and_keeps_all_but_the_key(admin, model_server, fields, cause):
    model_server.connect("taken")
    typed = {"url": model_server.url, "key": KEY} | fields

    page = add(admin, **typed)

    assert (page.status_code, Connection.objects.count()) == (400, 1)
    assert cause in page.text
    assert typed["url"] in page.text
    assert typed["key"] not in page.text


@pytest.mark.parametrize(
    ("path", "fields", "kept"),
    [("", {}, KEY), ("", {"remove_key": "on"}, ""), ("/moved", {}, ""), ("/moved", {"key": "new-key"}, "new-key")],
)
def test_a_stored_key_never_follows_a_new_address(admin, model_server, path, fields, kept):
    add(admin, model_server.url, key=KEY)

    admin.post(f"{PAGE}edit/", {"url": model_server.url + path, "max_calls": 4, **fields})

    setup = catalog.resolve("mock/m")
    assert (setup.key, setup.max_calls) == (kept, 4)
    assert model_server.lookups[-1].headers.get("authorization") == (f"Bearer {kept}" if kept else None)


def test_deleting_a_connection_takes_its_defaults_with_it(admin, owner, model_server):
    model_server.connect(default=True, price=(1, 2))

    admin.post(f"{PAGE}delete/")

    assert (catalog.connection_names(), catalog.default_model(owner)) == (set(), "dry-run")


def test_a_connection_from_the_environment_is_tested_and_limited_but_not_moved(admin, model_server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", model_server.root)
    page = "/models/connections/ollama/"
    assert "Not tested" in admin.get(page).text
    assert model_server.lookups == []

    admin.post(f"{page}test/")
    admin.post(f"{page}edit/", {"url": f"{model_server.root}/moved", "max_calls": 5})

    setup = catalog.resolve(catalog.model_choices()[0])
    assert (setup.model, setup.url, setup.max_calls) == ("test-model", model_server.root, 5)
    assert "unset OLLAMA_HOST" in admin.post(f"{page}delete/").text


def test_a_price_is_set_shown_and_removed(admin, model_server):
    model_server.connect()
    assert "Price unknown" in admin.get(PAGE).text
    assert admin.post(f"{PAGE}prices/", {"input": "nan", "output": "-1"}).status_code == 400

    assert "$0.150 in, $2 out" in admin.post(f"{PAGE}prices/", {"input": "0.15", "output": "2"}, follow=True).text

    admin.post(f"{PAGE}prices/{Price.objects.get().id}/delete/")
    assert catalog.resolve("mock/test-model").price is None


def test_caps_are_set_for_everyone_and_for_one(admin, client, owner, stranger):
    admin.post("/models/caps/", {"everyone": "10", f"user_{owner.id}": "2.5", f"user_{stranger.id}": ""})
    assert [catalog.monthly_cap(user) for user in (owner, stranger)] == [2.5, 10]

    assert admin.post("/models/caps/", {"everyone": "-1"}).status_code == 400
    admin.post("/models/caps/", {"everyone": ""})
    assert [catalog.monthly_cap(user) for user in (owner, stranger)] == [2.5, None]


def test_a_user_sets_their_own_default_and_sees_no_address(client, owner, stranger, model_server):
    model_server.connect()
    client.force_login(owner)

    refused = client.post("/models/", {"own-model": "nowhere/model"})
    page = client.post("/models/", {"own-model": "mock/mine"}, follow=True)

    assert (refused.status_code, 'value="nowhere/model"' in refused.text) == (400, True)
    assert [catalog.default_model(user) for user in (owner, stranger)] == ["mock/mine", "dry-run"]
    assert model_server.root not in page.text


@pytest.mark.parametrize(
    "path",
    [
        *("/models/", "/models/caps/", "/models/add/openai/", PAGE),
        *(f"{PAGE}{rest}/" for rest in ("edit", "test", "delete", "prices", "prices/1/delete")),
        *(f"{PAGE}{rest}/" for rest in ("pulls", "pulls/progress", "pulls/1/delete")),
    ],
)
def test_only_admins_change_what_is_shared(client, owner, model_server, path):
    model_server.connect()
    assert client.post(path).url.startswith("/login/")
    client.force_login(owner)

    assert client.post(path, {"studio-model": "dry-run"}).status_code == 403
    assert model_server.lookups == []


def test_the_hint_leads_to_a_real_model_until_there_is_one(owner, staff, model_server):
    def hint(user):
        return render_to_string("connections/hint.html", {"user": user})

    assert ("Connect a model" in hint(staff), "Ask an admin" in hint(owner)) == (True, True)
    model_server.connect()
    assert ("/models/choose/" in hint(owner), "Connect a model" in hint(staff)) == (True, False)
    model_server.connect("second", default=True)
    assert hint(owner).strip() == ""


HEADERS = "X-Gateway-Key: gate-secret\r\nX-Title: Desk"
BODY = '{"metadata": {"api_key": "body-secret", "tier": "flex"}}'
SHOWN = {"headers": "X-Gateway-Key: [hidden]", "body": BODY.replace("body-secret", "[hidden]")}


def test_extra_headers_and_fields_are_sealed_hidden_and_kept(admin, model_server):
    page = add(admin, model_server.url, headers=HEADERS, body=BODY)

    assert model_server.lookups[-1].headers["x-gateway-key"] == "gate-secret"
    assert "-secret" not in page.text + str(list(Connection.objects.values()))
    assert ("X-Title: [hidden]" in page.text, "flex" in page.text) == (True, True)

    admin.post(f"{PAGE}edit/", {"url": model_server.url, **SHOWN})

    assert catalog.resolve("mock/test-model").extras == Extras((("X-Gateway-Key", "gate-secret"),), BODY)


def test_hidden_values_go_to_no_other_address(admin, model_server, monkeypatch):
    add(admin, model_server.url, headers=HEADERS, body=BODY)
    monkeypatch.setenv("OPENAI_BASE_URL", model_server.url)
    admin.post("/models/connections/openai/edit/", {"headers": HEADERS})
    assert catalog.resolve("openai/m").extras.headers

    page = admin.post(f"{PAGE}edit/", {"url": f"{model_server.root}/v2", **SHOWN})
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model_server.root}/v2")

    assert "Enter the value of X-Gateway-Key" in page.text
    assert "Enter the value of metadata.api_key" in page.text
    assert (catalog.resolve("mock/m").url, catalog.resolve("openai/m").extras) == (model_server.url, Extras())


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"headers": "gate-secret"}, "Write line 1 as Name: value"),
        ({"headers": "A: gate-secret\nB: é"}, "Write line 2 as Name: value"),
        ({"headers": "Host: gate-secret"}, "Host is set by the studio"),
        ({"headers": "A: gate-secret\na: 2"}, "there twice"),
        ({"body": "{tier: flex"}, "not JSON"),
        ({"body": '{"a": NaN}'}, "not JSON"),
        ({"body": "[1]"}, "Write a JSON object"),
        ({"body": '{"stream": false, "token": "body-secret"}'}, "stream is set by the studio"),
        ({"body": BODY, "max_calls": 0}, "Enter the new values again"),
    ],
)
def test_bad_extras_are_refused_with_their_cause_and_no_secret(admin, model_server, fields, cause):
    page = add(admin, model_server.url, **fields)

    assert (page.status_code, cause in page.text, "-secret" in page.text) == (400, True, False)


def test_anthropic_and_azure_take_the_addresses_that_their_consoles_show(admin, model_server):
    model_server.key = KEY

    assert "mock answers" in add(admin, f"{model_server.root}/v1/messages", "anthropic", key=KEY).text
    add(admin, f"{model_server.root}/", "azure", key=KEY, name="azure")

    assert catalog.resolve("azure/mine").url == f"{model_server.root}/openai/v1"


@pytest.mark.parametrize("listed", [["small", "text-embedding-3"], ["small", "big"]])
def test_a_key_in_the_environment_leads_to_a_default_from_the_first_page(
    client, owner, model_server, monkeypatch, listed
):
    model_server.models = listed
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-for-the-test")
    monkeypatch.setenv("OPENAI_BASE_URL", model_server.url)
    client.force_login(owner)
    assert "Use openai" in client.get("/teams/").text
    page = client.post("/models/choose/", headers={"Referer": "/teams/"}, follow=True).text
    if "big" in listed:
        assert "<option>openai/big</option>" in page
        client.post("/models/choose/", {"model": "openai/small"})
    assert catalog.default_model(owner) == "openai/small"
    assert not DefaultModel.objects.filter(user=None).exists()
