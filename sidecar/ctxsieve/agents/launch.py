"""What every agent's redirection shares."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ctxsieve.errors import ConfigError
from ctxsieve.providers.clouds import BEDROCK_API, VERTEX_API, aws_region
from ctxsieve.providers.upstream import (
    ANTHROPIC_API,
    GEMINI_API,
    Invitation,
    Upstream,
    openai_upstream,
)
from ctxsieve.workspace import stamps

# The MCP tools that run without a prompt. `fetch` reaches the network, so it is not among them.
APPROVED_TOOLS = ("recall", "search", "status", "memory")

BEDROCK_URL, VERTEX_URL = "ANTHROPIC_BEDROCK_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL"

# With -E and -P, neither PYTHONPATH nor a `ctxsieve.py` in the project stands in for ours.
OWN_COMMAND = (sys.executable, "-E", "-P", "-m", "ctxsieve")


@dataclass(frozen=True)
class LaunchContext:
    workspace: Path
    folder: Path  # where the agent starts
    environ: Mapping[str, str]
    state: Path  # ctxsieve's home
    scratch: Path  # private, and gone when the agent ends
    listen: Callable[[Upstream], str]  # gives the proxy's address for an upstream
    upstream: str | None = None  # the user's choice, which beats the agent's settings
    roams: bool = False  # it starts its MCP servers in each project that it goes on to work in

    @property
    def mcp_command(self) -> list[str]:
        return [*OWN_COMMAND, "mcp", *([] if self.roams else ["--workspace", str(self.workspace)])]

    @property
    def mcp_environ(self) -> dict[str, str]:
        """Some agents start their servers with a bare environment."""
        environ = {"CTXSIEVE_HOME": str(self.state)}
        if offline := self.environ.get("CTXSIEVE_OFFLINE"):
            environ["CTXSIEVE_OFFLINE"] = offline
        return environ


@dataclass(frozen=True)
class Launch:
    command: list[str]
    environ: dict[str, str] = field(default_factory=dict)  # over the user's own
    notes: tuple[str, ...] = ()
    cleanup: Callable[[], None] = lambda: None  # once the agent has ended


def any_program(command: list[str], context: LaunchContext) -> Launch:
    """The official SDKs, and most programs built on them, obey these variables."""
    anthropic = context.upstream or context.environ.get("ANTHROPIC_BASE_URL") or ANTHROPIC_API
    openai = context.upstream or context.environ.get("OPENAI_BASE_URL")
    gemini = context.upstream or context.environ.get("GOOGLE_GEMINI_BASE_URL") or GEMINI_API
    addresses = {
        "ANTHROPIC_BASE_URL": context.listen(Upstream(anthropic)),
        "OPENAI_BASE_URL": context.listen(openai_upstream(openai)),
        "GOOGLE_GEMINI_BASE_URL": context.listen(Upstream(gemini)),
    }
    bedrock = context.upstream or context.environ.get(BEDROCK_URL)
    vertex = context.upstream or context.environ.get(VERTEX_URL) or VERTEX_API
    addresses[BEDROCK_URL] = context.listen(bedrock_upstream(bedrock, context.environ))
    addresses[VERTEX_URL] = context.listen(Upstream(vertex))
    return Launch(command, addresses)


def bedrock_upstream(
    url: str | None, environ: Mapping[str, str], default_region: str | None = None
) -> Upstream:
    region = aws_region(environ) or default_region
    return Upstream(url or BEDROCK_API, region=region, invitation=Invitation(environ))


def user_folder(environ: Mapping[str, str], variable: str, default: str) -> Path:
    """The folder that a variable names, or else `default` under the home folder."""
    return Path(environ.get(variable) or Path.home() / default)


def direct_to_loopback(environ: Mapping[str, str]) -> dict[str, str]:
    """Or a company's HTTP proxy would get the unredacted requests that are meant for ours."""
    listed = environ.get("no_proxy") or environ.get("NO_PROXY")
    hosts = "*" if listed == "*" else ",".join(filter(None, (listed, "127.0.0.1")))
    return dict.fromkeys(("NO_PROXY",) if os.name == "nt" else ("NO_PROXY", "no_proxy"), hosts)


def take_option(arguments: Sequence[str], *names: str) -> tuple[list[str], list[str]]:
    """An option's values, and the other arguments."""
    values, others, words = [], [], iter(arguments)
    for word in words:
        name, equals, value = word.partition("=")
        if word == "--":
            others += [word, *words]
        elif name in names:
            values.append(value if equals else next(words, ""))
        elif word[:2] in names:
            values.append(word[2:])
        else:
            others.append(word)
    return values, others


def read_config(path: Path, parse: Callable[[str], Any]) -> dict[str, Any]:
    """Empty when there is no such file."""
    return parse_config(stamps.read_config(path), parse, str(path))


def parse_config(text: str, parse: Callable[[str], Any], source: str) -> dict[str, Any]:
    try:
        values = parse(text) if text.strip() else {}
    except ValueError as error:
        raise ConfigError(f"{source} cannot be parsed: {error}") from None
    if not isinstance(values, dict):
        raise ConfigError(f"{source} must hold an object")
    return values


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win, table by table."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged(result[key], value) if both else value
    return result
