"""Write schema.json and reference.md from the wire models. With --check, fail if they are stale."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from ctxsieve_protocol import WIRE_VERSION, ErrorCode, methods, notifications

Schema = dict[str, Any]


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False  # code generators would make a named type of every field


def schema() -> Schema:
    """An object with a property for each method; a notification's has no `result`."""
    parts: dict[str, tuple[str, dict[str, type[BaseModel]]]] = {
        **{
            m.name: (m.summary, {"params": m.params, "result": m.result})
            for m in methods().values()
        },
        **{n.name: (n.summary, {"params": n.params}) for n in notifications().values()},
    }
    refs, definitions = models_json_schema(
        [(model, "validation") for _, models in parts.values() for model in models.values()],
        schema_generator=_Untitled,
    )
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        "title": "Protocol",
        "wireVersion": WIRE_VERSION,
        "errorCodes": {code.name: code.value for code in ErrorCode},
        **_object(
            {
                name: {
                    "description": summary,
                    **_object({role: refs[model, "validation"] for role, model in models.items()}),
                }
                for name, (summary, models) in sorted(parts.items())
            }
        ),
        **definitions,
    }


def _object(properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def reference(whole: Schema) -> str:
    definitions, calls = whole["$defs"], whole["properties"]
    lines = [
        "# Method reference",
        "",
        f"Wire version {WIRE_VERSION}. `make generate` writes this page and `schema.json` from the "
        "models in `ctxsieve_protocol`. [Calling the sidecar](../docs/rpc.md) covers the "
        "transport, its limits and its errors. A field marked `?` may be left out.",
        "",
        "| method | purpose |",
        "| --- | --- |",
        *(
            f"| [`{n}`](#{n.replace('/', '').lower()}) | {c['description']} |"
            for n, c in calls.items()
        ),
    ]
    linked: set[str] = set()
    for name, call in calls.items():
        sender = "" if "result" in call["properties"] else " A notification from the sidecar."
        lines += ["", f"## {name}", "", call["description"] + sender]
        for role, ref in call["properties"].items():
            lines += _table(role, definitions[_name(ref)], linked)
    tables: dict[str, list[str]] = {}
    while missing := linked - tables.keys():
        tables |= {name: _table("field", definitions[name], linked) for name in missing}
    lines += ["", "## Types"]
    for name in sorted(tables):
        lines += ["", f"### {name}", *tables[name]]
    return "\n".join(lines) + "\n"


def _table(heading: str, model: Schema, linked: set[str]) -> list[str]:
    lines = ["", _prose(model)] if "description" in model else []
    if "properties" not in model:
        return [*lines, "", _type(model, linked)]
    if not model["properties"]:
        return [*lines, "", f"The {heading} object is empty."]
    lines += ["", f"| {heading} | type | meaning |", "| --- | --- | --- |"]
    for name, field in model["properties"].items():
        optional = "" if name in model.get("required", ()) else "?"
        default = field.get("default")
        note = "" if default in (None, [], {}, "") else f" Default: `{json.dumps(default)}`."
        meaning = (_prose(field) + note).strip()
        lines.append(f"| `{name}{optional}` | {_type(field, linked)} | {meaning} |")
    return lines


def _type(field: Schema, linked: set[str]) -> str:
    if "$ref" in field:
        linked.add(name := _name(field))
        return f"[{name}](#{name.lower()})"
    if "anyOf" in field:
        return " or ".join(_type(option, linked) for option in field["anyOf"])
    if "enum" in field or "const" in field:
        return ", ".join(f"`{value}`" for value in field.get("enum") or [field["const"]])
    if "items" in field:
        return f"list of {_type(field['items'], linked)}"
    if isinstance(field.get("additionalProperties"), dict):
        return f"map of {_type(field['additionalProperties'], linked)}"
    return str(field.get("type", "any"))


def _name(ref: Schema) -> str:
    return str(ref["$ref"]).rpartition("/")[2]


def _prose(part: Schema) -> str:
    return " ".join(part.get("description", "").split()).replace("|", "\\|")


def main(folder: Path, check: bool) -> int:
    whole = schema()
    texts = {"schema.json": json.dumps(whole, indent=2) + "\n", "reference.md": reference(whole)}
    stale = False
    for name, text in texts.items():
        path = folder / name
        if not check:
            path.write_text(text, encoding="utf-8", newline="\n")
        elif not path.exists() or path.read_text(encoding="utf-8") != text:
            print(f"protocol/{name} is stale: run `make generate`", file=sys.stderr)
            stale = True
    return int(stale)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    sys.exit(main(Path(__file__).parent, parser.parse_args().check))
