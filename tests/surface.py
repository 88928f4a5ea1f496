"""Prints the public surface, a name to a line: `python -m tests.surface > tests/surface.txt`."""

import inspect
import json
from pathlib import Path

import click
from pydantic import BaseModel

import ctxsieve.client
import ctxsieve_protocol
from ctxsieve.cli import main
from ctxsieve.proxy.routes import POSTS
from ctxsieve.workspace.settings import Settings
from ctxsieve_protocol.audit import AuditReport

ROOT = Path(__file__).parents[1]


def fields(model: type[BaseModel], prefix, given):
    """A required input is marked, so that making one required shows as a lost line."""
    schema = model.model_json_schema(mode="validation" if given else "serialization")

    def walk(node, path):
        node = schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        for name, inner in node.get("properties", {}).items():
            required = given and name in node.get("required", ())
            yield f"{path}.{name}" + " (required)" * required
            yield from walk(inner, f"{path}.{name}")
        for inner in (*node.get("anyOf", ()), node.get("items"), node.get("additionalProperties")):
            if isinstance(inner, dict):
                yield from walk(inner, path)
        yield from (f"{path} = {value}" for value in node.get("enum", ()))

    return walk(schema, prefix)


def commands(command, path):
    yield path
    for parameter in command.params:
        yield from (f"{path} {name}" for name in parameter.opts + parameter.secondary_opts)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")


def python_names():
    for name in ctxsieve.client.__all__:
        value = getattr(ctxsieve.client, name)
        yield f"python ctxsieve.client.{name}"
        if name.endswith("Client"):
            yield from (f"python {name}({p})" for p in inspect.signature(value).parameters)
            yield from (f"python {name}.{member}" for member in dir(value) if member[0] != "_")


def surface():
    for name, method in ctxsieve_protocol.methods().items():
        yield f"rpc {name} takes {method.params.__module__}.{method.params.__name__}"
        yield from fields(method.params, f"rpc {name} params", given=True)
        yield from fields(method.result, f"rpc {name} result", given=False)
    for name, notification in ctxsieve_protocol.notifications().items():
        yield from fields(notification.params, f"rpc {name} params", given=False)
    yield from (f"error {code.name} {code.value}" for code in ctxsieve_protocol.ErrorCode)
    yield from commands(main, "cli ctxsieve")
    yield from fields(AuditReport, "cli ctxsieve audit --json", given=False)
    yield from fields(Settings, "setting ", given=True)
    yield from (f"proxy POST {ending}" for ending in POSTS)
    yield from python_names()
    extension = json.loads((ROOT / "editor-ext/package.json").read_bytes())["contributes"]
    yield from (f"editor command {command['command']}" for command in extension["commands"])
    yield from (f"editor setting {name}" for name in extension["configuration"]["properties"])


if __name__ == "__main__":
    print("\n".join(sorted(set(surface()))))
