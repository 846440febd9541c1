"""Operations become tools that send what the document describes."""

import json

import pytest

from designer.openapi import operations
from designer.openapi.document import UnreadableApi
from swarmstudio.engine import schemas, teamfile
from swarmstudio.engine.spec import HttpTool
from swarmstudio.tools.supplies import SecretValue, Supplies
from tests.designer.openapi.shop import SHOP, TEXT, body
from tests.tools.calling import call


def read(document=SHOP, source="https://shop.test/docs/openapi.json", **secret_hosts):
    api = operations.read(json.dumps(document), source, secret_hosts)
    return api, {operation.name: operation for operation in api.operations}


@pytest.fixture
def send(website):
    async def send(document, name, arguments):
        api, named = read(document, website.url("/openapi.json"))
        keys = json.loads(named[name].tool)
        tool = HttpTool.model_validate(keys | {"url": api.address + keys["url"]})
        assert schemas.problem(tool.parameters, arguments) is None
        secrets = {key.secret: SecretValue("api.test", "the-key") for key in api.keys}
        await call(tool, arguments, Supplies(secrets, allowed_hosts=frozenset({"api.test"})))
        return website.requests[-1]

    return send


async def test_parameters_and_the_key_go_where_the_document_says(send):
    sent = await send(SHOP, "listTeas", {"tag": ["green", "loose"], "ids": "1,2", "price_max": 5})
    assert sent.target == "/v1/teas?tag=green&tag=loose&ids=1%2C2&price[max]=5"
    assert sent.headers.get_all("X-Api-Key") == ["the-key"]
    assert "X-Api-Key" not in (await send(SHOP, "health", {})).headers


async def test_a_body_holds_only_what_the_call_gave(send):
    document = SHOP | {"paths": {"/teas/{name}": {"put": SHOP["paths"]["/teas/{name}"]["patch"]}}}
    sent = await send(document, "put_teas_name", {"name": "Sencha", "name_2": "old one"})
    assert (sent.target, json.loads(sent.body)) == ("/v1/teas/old%20one", {"name": "Sencha"})
    sent = await send(SHOP, "teas_add_many", {"body": [{"name": "茶"}]})
    assert (sent.headers["Content-Type"], json.loads(sent.body)) == ("application/json", [{"name": "茶"}])


async def test_swagger_forms_and_logins(send):
    fields = [{"name": "note", "in": "formData", "type": "string"}, {"name": "ids", "in": "query", "type": "array"}]
    swagger = {
        "swagger": "2.0",
        "basePath": "/api",
        "securityDefinitions": {"login": {"type": "basic"}},
        "paths": {"/notes": {"post": {"parameters": fields, "security": [{"login": []}]}}},
    }
    sent = await send(swagger, "post_notes", {"note": "a&b", "ids": "1,2"})
    assert (sent.target, sent.body) == ("/api/notes?ids=1%2C2", "note=a%26b")
    assert sent.headers["Authorization"] == "Basic the-key"


def test_schemas_stand_alone_and_only_reading_is_repeatable():
    tools = {name: json.loads(operation.tool) for name, operation in read()[1].items() if operation.tool}
    assert [name for name, tool in tools.items() if tool.get("repeatable")] == ["listTeas", "health"]
    parameters = tools["patch_teas_name"]["parameters"]
    assert (list(parameters["properties"]), parameters["required"]) == (
        ["name", "stock", "blend_of", "name_2"],
        ["name", "name_2"],
    )
    assert "$ref" not in json.dumps(tools)


def test_an_operation_that_cannot_be_a_tool_says_why():
    named = read()[1]
    assert "multipart/form-data" in named["photograph"].problem
    assert "another file" in named["remove"].problem


def test_a_secret_for_another_host_is_not_reused():
    [fresh], [same], [other] = (
        read(**hosts)[0].keys for hosts in ({}, {"TEA_SHOP_X_API_KEY": "shop.test"}, {"TEA_SHOP_X_API_KEY": "b.test"})
    )
    assert [(key.secret, key.is_stored) for key in (fresh, same, other)] == [
        ("TEA_SHOP_X_API_KEY", False),
        ("TEA_SHOP_X_API_KEY", True),
        ("TEA_SHOP_X_API_KEY_2", False),
    ]


def test_a_document_cannot_name_the_users_other_secrets():
    mine = "{secret.MINE}"
    operation = {"parameters": [{"name": mine, "in": "query"}], "servers": [{"url": f"https://a.test/{mine}"}]}
    in_body = {"requestBody": body({"properties": {mine: TEXT}})}
    _, named = read({"openapi": "3.1.0", "paths": {f"/{mine}": {"get": operation, "post": in_body}}})
    assert HttpTool.model_validate_json(named["get_secret_MINE"].tool).secrets == set()
    assert named["post_secret_MINE"].problem


def test_yaml_is_read_like_json():
    assert operations.read(teamfile.dump(SHOP), "", {}) == read(source="")[0]


UNQUOTED = """
openapi: 3.0.3
servers: [{url: "https://shop.test/{version}", variables: {version: {default: 1.10}}}]
paths:
  /teas:
    get:
      parameters:
        - {name: grade, in: query, schema: {type: string, enum: [1.10, 2024, true, NO, 007]}}
        - {name: size, in: query, schema: {type: number, enum: [1.50, 2]}}
"""


def choices(api):
    return [each["enum"] for each in json.loads(api.operations[0].tool)["parameters"]["properties"].values()]


def test_unquoted_yaml_is_kept_as_typed_where_a_text_is_meant():
    api = operations.read(UNQUOTED, "", {})
    assert (api.address, choices(api)) == ("https://shop.test/1.10", [["1.10", "2024", "true", "NO", "007"], [1.5, 2]])


def test_a_strings_choices_are_texts_in_json_too():
    assert choices(read(teamfile.load_data(UNQUOTED))[0])[0] == ["1.1", "2024", "true", "NO", "007"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "not an OpenAPI"), ("<html>", "web page"), ("a: [", "not valid YAML"), ("openapi: 3.0.0", "no operations")],
)
def test_something_else_is_refused_with_the_cause(text, cause):
    with pytest.raises(UnreadableApi, match=cause):
        operations.read(text, "", {})


def damaged(value):
    """Copies in which one part has the wrong shape."""
    yield from (None, 7, "x", [[]], {"$ref": "#/paths"})
    if isinstance(value, dict):
        yield from (value | {key: other} for key, item in value.items() for other in damaged(item))
    elif isinstance(value, list):
        yield from ([*value[:at], other, *value[at + 1 :]] for at, item in enumerate(value) for other in damaged(item))


def test_a_part_of_the_wrong_shape_never_gives_a_crash_or_an_invalid_tool():
    tools = set()
    for document in damaged(SHOP):
        try:
            tools |= {operation.tool for operation in read(document)[0].operations if operation.tool}
        except UnreadableApi:
            continue
    assert len(tools) > 20
    for tool in tools:
        assert schemas.schema_problem(HttpTool.model_validate_json(tool).parameters) is None
