"""A tool's `given`: the arguments that the run supplies, which no model and no person can set."""

from collections.abc import Collection

from swarmstudio.engine.events import Json
from swarmstudio.engine.replies import words
from swarmstudio.engine.spec import Schema
from swarmstudio.json_values import as_dict


def without(arguments: Json, given: Collection[str]) -> Json:
    """Other spellings of a name go too, since a server may read `Customer` as `customer`."""
    if not given:
        return arguments
    taken = set(map(words.name_key, given))
    return {name: value for name, value in arguments.items() if words.name_key(name) not in taken}


def offered(parameters: Schema, given: Collection[str]) -> Schema:
    """The parameters that are left for the model."""
    if not given:
        return parameters
    left = dict(parameters)
    if isinstance(left.get("properties"), dict):
        left["properties"] = without(left["properties"], given)
    if isinstance(left.get("required"), list):
        left["required"] = list(without(dict.fromkeys(left["required"]), given))
    for keyword in ("allOf", "anyOf", "oneOf"):
        if isinstance(left.get(keyword), list):
            left[keyword] = [offered(part, given) if isinstance(part, dict) else part for part in left[keyword]]
    return left


def declared(parameters: Schema) -> Schema:
    """Each parameter's schema, by name."""
    return as_dict(parameters.get("properties"))
