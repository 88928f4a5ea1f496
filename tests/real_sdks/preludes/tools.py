"""What the recipes take as given: a harness's own tools, and a task."""

import json
import subprocess
from pathlib import Path


def read_file(path: str) -> str:
    """Read a file."""
    return Path(path).read_text()


def write_file(path: str, content: str) -> str:
    """Write a file."""
    Path(path).write_text(content)
    return "Written."


def bash(command: str) -> str:
    """Run a shell command."""
    return subprocess.run(command, shell=True, capture_output=True, text=True).stdout


def run_tool(name, arguments):
    try:
        return _BY_NAME[name](**json.loads(arguments))
    except TypeError:
        return "Wrong arguments."


def _schema(function):
    names = [name for name in function.__annotations__ if name != "return"]
    parameters = {"type": "object", "properties": {name: {"type": "string"} for name in names}}
    return {"type": "function", "name": function.__name__, "parameters": parameters}


tools = [read_file, write_file, bash]
tool_schemas = [_schema(function) for function in tools]
task = "Raise the retries, and see that the server starts."
_BY_NAME = {function.__name__: function for function in tools}
