"""An OpenAPI schema as the lines that `surface.breaks` compares."""


def schema_facts(schema):
    components = schema.get("components", {}).get("schemas", {})

    def shape(owner, part, *, is_sent):
        if reference := part.get("$ref"):
            part = components[reference.rpartition("/")[2]]
        kinds = part["type"] if isinstance(part.get("type"), list) else [part.get("type")]
        yield from (f"{owner}: is {kind}" for kind in kinds if kind not in (None, "null"))
        alternatives = [*part.get("anyOf", ()), *part.get("oneOf", ())]
        if is_sent:
            yield from (f"{owner}: allows {value!r}" for value in part.get("enum", ()))
            yield from (f"{owner}: requires {name}" for name in part.get("required", ()))
        else:
            yield from (f"{owner}: always has {name}" for name in part.get("required", ()))
        if "null" in kinds:
            yield f"{owner}: allows null" if is_sent else f"{owner}: requires a check for null"
        inner = [
            *((owner, one) for one in (*alternatives, *part.get("allOf", ()))),
            *((f"{owner}.{name}", one) for name, one in part.get("properties", {}).items()),
            *((f"{owner}.*", part[key]) for key in ("items", "additionalProperties") if type(part.get(key)) is dict),
        ]
        for name, one in inner:
            yield f"{name}: exists"
            yield from shape(name, one, is_sent=is_sent)

    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            owner = f"{method.upper()} {path}"
            yield f"{owner}: exists"
            for one in operation.get("parameters", ()):
                yield from shape(f"{owner} ?{one['name']}", one["schema"], is_sent=True)
                if one.get("required"):
                    yield f"{owner}: requires {one['name']}"
            if (security := operation.get("security")) and {} not in security:
                yield f"{owner}: requires a token"
            for kind, content in operation.get("requestBody", {}).get("content", {}).items():
                yield from shape(f"{owner} body {kind}", content["schema"], is_sent=True)
            for status, response in operation["responses"].items():
                yield f"{owner}: answers {status}"
                for kind, content in response.get("content", {}).items():
                    yield from shape(f"{owner} {status} {kind}", content["schema"], is_sent=False)
