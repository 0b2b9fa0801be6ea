"""Checks real answers against schemas/openapi.json and the schemas that it refers to."""

import json
import re

import jsonschema

from harness import ROOT

SCHEMAS = {path.name: json.loads(path.read_text()) for path in (ROOT / "schemas").glob("*.json")}
OPENAPI = SCHEMAS["openapi.json"]


def closed(schema):
    """The published schemas allow for later members. Here, a member that they don't describe is a fault."""
    if isinstance(schema, list):
        return [closed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    copy = {name: closed(each) for name, each in schema.items()}
    if "$ref" in copy and "properties" in copy:
        return {name: each for name, each in copy.items() if name != "$ref"}
    return {"additionalProperties": False} | copy if "properties" in copy and "type" in copy else copy


# Search results are put together from several schemas, which closing each one would forbid.
CLOSED_SCHEMAS = closed(SCHEMAS) | {"search.schema.json": SCHEMAS["search.schema.json"]}


def validate(schema, value):
    for store, root in (SCHEMAS, schema), (CLOSED_SCHEMAS, closed(schema)):
        resolver = jsonschema.RefResolver("openapi.json", store["openapi.json"], store=store)
        jsonschema.Draft202012Validator(root, resolver=resolver).validate(value)


def resolved(item):
    if "$ref" not in item:
        return item
    _, _, kind, name = item["$ref"].split("/")
    return OPENAPI["components"][kind][name]


def operation_of(method, path):
    """As OpenAPI has it, a path with fewer parameters wins."""
    for template in sorted(OPENAPI["paths"], key=lambda each: each.count("{")):
        operation = OPENAPI["paths"][template].get(method.lower())
        if operation and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path.partition("?")[0]):
            return operation
    raise AssertionError(f"openapi.json lacks {method} {path}")


def call(bot, path, method="GET", status=200, headers=None, data=None):
    """Makes the request, checks the answer against its description, and returns its JSON or its bytes."""
    answered, answer_headers, body = bot.request(path, method, headers, data)
    assert answered == status, body
    responses = operation_of(method, path)["responses"]
    response = resolved(responses.get(str(status)) or responses[f"{status // 100}XX"])
    assert all(name in answer_headers for name in response.get("headers", {}))
    media_type = answer_headers.get_content_type()
    schema = response["content"][media_type]["schema"]
    if media_type != "application/json":
        return body
    validate(schema, json.loads(body))
    return json.loads(body)
