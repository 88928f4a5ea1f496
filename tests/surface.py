"""Prints the public surface, a name to a line: `python -m tests.surface > tests/surface.txt`."""

import inspect
import json
import re
from importlib import import_module
from pathlib import Path

import click
from pydantic import BaseModel

import ctxsieve.client
import ctxsieve_protocol
from ctxsieve.cli import main
from ctxsieve.mcp.tools import TOOLS
from ctxsieve.providers import PROVIDERS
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


def protocol_names():
    for name, method in ctxsieve_protocol.methods().items():
        yield f"rpc {name} takes {method.params.__module__}.{method.params.__name__}"
        yield f"rpc {name} gives {method.result.__module__}.{method.result.__name__}"
    for area in sorted((ROOT / "protocol/ctxsieve_protocol").glob("[!_]*.py")):
        module = import_module(f"ctxsieve_protocol.{area.stem}")
        for name, value in vars(module).items():
            is_model = inspect.isclass(value) and issubclass(value, BaseModel)
            is_own_model = is_model and value.__module__ == module.__name__ and name[0] != "_"
            if is_own_model or isinstance(value, ctxsieve_protocol.Method):
                yield f"python {module.__name__}.{name}"


def names_in_source(pattern, files):
    texts = [path.read_text("utf-8") for path in (ROOT / "sidecar/ctxsieve").glob(files)]
    return re.findall(pattern, "\n".join(texts))


def surface():
    for name, method in ctxsieve_protocol.methods().items():
        yield from fields(method.params, f"rpc {name} params", given=True)
        yield from fields(method.result, f"rpc {name} result", given=False)
    for name, notification in ctxsieve_protocol.notifications().items():
        yield from fields(notification.params, f"rpc {name} params", given=False)
    yield from (f"error {code.name} {code.value}" for code in ctxsieve_protocol.ErrorCode)
    yield from commands(main, "cli ctxsieve")
    yield from fields(AuditReport, "cli ctxsieve audit --json", given=False)
    yield from fields(Settings, "setting ", given=True)
    endpoints = (endpoint for provider in PROVIDERS.values() for endpoint in provider.endpoints)
    yield from (f"proxy POST {endpoint.path}" for endpoint in endpoints if endpoint.posted)
    metrics = names_in_source(r'(?:_counter\(\s*"|"ctxsieve_)(\w+)"', "proxy/metrics.py")
    yield from (f"proxy metric ctxsieve_{name}" for name in metrics)
    yield from (f"variable {name}" for name in names_in_source(r"CTXSIEVE_[A-Z_]+", "**/*.py"))
    for name, tool in TOOLS.items():
        yield from (
            f"mcp {name} {p}" + " (required)" * (p in tool.required) for p in tool.properties
        )
    yield from python_names()
    yield from protocol_names()
    extension = json.loads((ROOT / "editor-ext/package.json").read_bytes())["contributes"]
    yield from (f"editor command {command['command']}" for command in extension["commands"])
    yield from (f"editor setting {name}" for name in extension["configuration"]["properties"])


if __name__ == "__main__":
    print("\n".join(sorted(set(surface()))))
