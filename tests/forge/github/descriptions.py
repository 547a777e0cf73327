"""GitHub's published descriptions of its APIs, which every request and reply of the stand-in must fit."""

import json
import re
from pathlib import Path

import graphql
from jsonschema import Draft4Validator

MOST_NODES = 500_000
BLANK = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": [], "object": {}}


class Rest:
    def __init__(self, file):
        self.description = json.loads(Path(file).read_bytes(), object_hook=as_json_schema)

    def operation(self, method, path, query, body):
        """The one that this request is for, and the path's parameters. The request must fit it."""
        for template, operations in self.description["paths"].items():
            if template.count("/") == path.count("/") and method.lower() in operations:
                pattern = re.sub(r"\{([\w-]+)\}", lambda name: f"(?P<{name[1].replace('-', '_')}>[^/]+)", template)
                if found := re.fullmatch(pattern, path):
                    break
        else:
            raise AssertionError(f"GitHub has no {method} {path}")
        operation = operations[method.lower()]
        parameters = {each["name"]: each["schema"] for each in map(self.resolved, operation["parameters"])}
        for name, value in (query | found.groupdict()).items():
            self.validate(int(value) if parameters[name].get("type") == "integer" else value, parameters[name])
        if body is not None or "requestBody" in operation:
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            self.validate(body, {**schema, "additionalProperties": False})
        return operation, found.groupdict()

    def reply(self, operation, status, body):
        """The body, with blanks for what else GitHub must send. It may have no field that GitHub does not."""
        if status in (401, 403, 404) and str(status) not in operation["responses"]:  # any request can get these
            schema = self.description["components"]["schemas"]["basic-error"]
        else:
            described = self.resolved(operation["responses"][str(status)])
            if "content" not in described:
                return None
            schema = described["content"]["application/json"]["schema"]
        self.validate(whole := self.filled(schema, body), schema)
        return whole

    def filled(self, schema, value):
        schema = self.resolved(schema)
        if isinstance(value, list):
            return [self.filled(schema["items"], each) for each in value]
        if not isinstance(value, dict):
            return value
        fields = schema.get("properties", {})
        whole = {name: self.blank(fields[name]) for name in schema.get("required", ())} | value
        return {name: self.filled(fields[name], each) for name, each in whole.items()}

    def blank(self, schema):
        schema = self.resolved(schema)
        if schema.get("nullable"):
            return None
        return schema["enum"][0] if "enum" in schema else BLANK[schema["type"]]

    def resolved(self, item):
        if "$ref" not in item:
            return item
        _, _, kind, name = item["$ref"].split("/")
        return self.description["components"][kind][name]

    def validate(self, value, schema):
        Draft4Validator({**schema, "components": self.description["components"]}).validate(value)


def as_json_schema(item):
    """OpenAPI 3.0 has a word of its own for what may be null."""
    if item.get("nullable") is True and isinstance(item.get("type"), str):
        item["type"] = [item["type"], "null"]
        if "enum" in item:
            item["enum"].append(None)
    return item


class GraphQL:
    def __init__(self, file):
        self.schema = graphql.build_schema(Path(file).read_text(), assume_valid=True, no_location=True)
        self.documents = {}

    def document(self, query):
        if query not in self.documents:
            document = graphql.parse(query)
            faults = graphql.validate(self.schema, document, [*graphql.specified_rules, graphql.NoDeprecatedCustomRule])
            assert not faults, faults
            self.documents[query] = document
        return self.documents[query]

    def cost(self, query, variables):
        """By GitHub's rule: the requests that its lists would need if all were full, in hundreds, and at least one.

        A list that is only counted is charged as well, which GitHub may not do.
        """
        definitions = self.document(query).definitions
        fragments = {each.name.value: each for each in definitions if each.kind == "fragment_definition"}
        requests = nodes = 0

        def walk(parent, selections, times):
            nonlocal requests, nodes
            for each in selections.selections:
                if each.kind != "field":
                    part = fragments[each.name.value] if each.kind == "fragment_spread" else each
                    walk(self.schema.type_map[part.type_condition.name.value], part.selection_set, times)
                elif each.selection_set:
                    field, size = parent.fields[each.name.value], 1
                    if "first" in field.args:
                        sizes = {x.name.value: x.value for x in each.arguments or ()}
                        given = sizes.get("first") or sizes.get("last")
                        counted = [x.name.value for x in each.selection_set.selections] == ["totalCount"]
                        size = graphql.value_from_ast_untyped(given, variables) if given else 0
                        assert counted or 1 <= size <= 100, f"{each.name.value} needs `first` or `last`, up to 100"
                        requests, nodes = requests + times, nodes + times * size
                    walk(graphql.get_named_type(field.type), each.selection_set, times * size)

        [operation] = (each for each in definitions if each.kind == "operation_definition")
        walk(self.schema.query_type, operation.selection_set, 1)
        assert nodes <= MOST_NODES
        return max(1, int(requests / 100 + 0.5))

    def execute(self, query, variables, root):
        """Executing it against the schema is what checks the reply. Only `Missing` becomes an error in it."""
        result = graphql.execute_sync(self.schema, self.document(query), root, variable_values=variables)
        faults = [error for error in result.errors or () if not isinstance(error.original_error, Missing)]
        assert not faults, faults
        errors = [{"type": "NOT_FOUND", "path": error.path, "message": error.message} for error in result.errors or ()]
        return {"data": result.data} | ({"errors": errors} if errors else {})


class Missing(Exception):
    pass
