"""A small API with one of most things."""


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def body(schema, media="application/json"):
    return {"content": {media: {"schema": schema}}}


TEXT = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}
SHOP = {
    "openapi": "3.0.3",
    "info": {"title": "Tea shop"},
    "servers": [{"url": "/{version}", "variables": {"version": {"default": "v1"}}}],
    "security": [{"oauth": []}, {"key": []}],
    "paths": {
        "/teas": {
            "get": {
                "operationId": "listTeas",
                "summary": "Finds teas.",
                "parameters": [
                    {"name": "tag", "in": "query", "schema": TEXTS},
                    {"name": "ids", "in": "query", "explode": False, "schema": TEXTS},
                    {"name": "price", "in": "query", "style": "deepObject", "schema": {"properties": {"max": {}}}},
                    {"name": "$top", "in": "query", "schema": {"type": "integer", "default": 10}},
                    {"name": "x-api-key", "in": "header", "required": True, "schema": TEXT},
                ],
            },
            "post": {"operationId": "teas/add-many", "requestBody": body({"type": "array", "items": ref("Tea")})},
        },
        "/teas/{name}": {
            "parameters": [{"name": "name", "in": "path", "schema": TEXT}],
            "patch": {"summary": "Changes a tea.", "requestBody": body(ref("Tea"))},
            "put": {"operationId": "photograph", "requestBody": body({}, "multipart/form-data")},
            "delete": {"operationId": "remove", "parameters": [{"$ref": "common.yaml#/force"}]},
        },
        "/health": {"get": {"operationId": "health", "security": []}},
    },
    "components": {
        "securitySchemes": {
            "oauth": {"type": "oauth2"},
            "key": {"type": "apiKey", "in": "header", "name": "X-Api-Key"},
        },
        "schemas": {
            "Named": {"properties": {"id": {"readOnly": True}, "name": TEXT}, "required": ["id", "name"]},
            "Tea": {
                "allOf": [
                    ref("Named"),
                    {"properties": {"stock": {"type": "integer", "default": 0}, "blend_of": {"items": ref("Tea")}}},
                ]
            },
        },
    },
}
