"""Tools whose parameters a provider refuses."""

import json

import pytest

from swarmstudio.providers.schemas.plain import plain
from tests.engine.script import team
from tests.providers.conftest import failures, only, ran
from tests.support.model_server import Fail, Say, call

RICH = {
    "$defs": {"Stop": {"type": "object", "properties": {"city": {"type": "string", "format": "uri"}}}},
    "type": "object",
    "additionalProperties": False,
    "properties": {
        "nights": {"anyOf": [{"type": "null"}, {"type": "integer", "exclusiveMinimum": 0}], "description": "How long."},
        "stop": {"$ref": "#/$defs/Stop"},
        "tags": {"type": ["array", "null"]},
        "stars": {"enum": [3, 4]},
        "type": {"enum": ["inn", "hotel", None]},
    },
    "required": ["nights"],
}
PLAIN = {
    "type": "object",
    "properties": {
        "nights": {"type": "integer", "description": "How long."},
        "stop": {"type": "object", "properties": {"city": {"type": "string"}}},
        "tags": {"type": "array", "items": {"type": "string"}},
        "stars": {"type": "integer"},
        "type": {"type": "string", "enum": ["inn", "hotel"]},
    },
    "required": ["nights"],
}
GEMINI = Fail(400, "Unknown name \"exclusiveMinimum\" at 'tools[0].function_declarations[0].parameters.properties[0]'")
OPENAI = Fail(400, "Invalid schema for function 'book': In context=('properties', 'tags'), array schema missing items.")
BOOKING = team({"desk": {"tools": ["book"]}}) | {
    "tools": {"book": {"kind": "fixed", "reply": "Ok", "parameters": RICH}}
}


@only("openai")
@pytest.mark.parametrize("refusal", [GEMINI, OPENAI], ids=["Gemini", "OpenAI"])
async def test_refused_parameters_are_sent_plain_and_still_checked_whole(talk, model_server, refusal):
    run = await talk(refusal, Say(call("book", nights=0)), Say(call("book", nights=2)), "Done.", document=BOOKING)

    first, second = (seen.body["tools"][0]["function"] for seen in model_server.requests[:2])
    assert (first["parameters"], second["parameters"]) == (RICH, PLAIN)
    assert "exclusiveMinimum" in second["description"]
    assert (run.summary.output, failures(run), len(ran(run))) == ("Done.", ["adapt"], 1)


async def test_plain_parameters_that_are_refused_end_the_run(talk):
    assert failures(await talk(GEMINI, GEMINI, document=BOOKING)) == ["adapt", "fatal"]


@only("ollama")
async def test_ollama_gets_what_it_would_drop_in_keywords_that_it_reads(talk, model_server):
    pay = {"oneOf": [{"const": "cash"}, {"allOf": [{"$ref": "#/$defs/Stop"}, {"required": ["city"]}]}]}
    parameters = RICH | {"properties": {"pay": pay, "again": {"$ref": "#"}}, "required": []}
    document = BOOKING | {"tools": {"book": {"kind": "fixed", "parameters": parameters}}}

    await talk("Done.", document=document)

    sent = model_server.requests[0].body["tools"][0]["function"]["parameters"]
    city = {"type": "string", "description": '{"format":"uri"}'}
    stop = {"type": "object", "properties": {"city": city}, "required": ["city"]}
    assert sent["properties"]["pay"] == {"anyOf": [{"enum": ["cash"]}, stop]}
    assert "$" not in json.dumps(sent)


def test_invalid_schema_is_made_a_valid_one():
    broken = {"$defs": 1, "required": True, "properties": {"type": "object", "a": {"type": 5, "enum": 5, "anyOf": 5}}}
    assert plain(broken) == {"type": "object", "properties": {"type": {"type": "string"}, "a": {"type": "string"}}}


def test_schema_that_refers_to_itself_stays_small():
    tree = {"properties": {name: {"$ref": "#/$defs/Tree"} for name in "abcdefgh"}}
    made = plain({"$defs": {"Tree": tree}, **tree})
    assert plain(made) == made
    assert len(json.dumps(made)) < 20_000
