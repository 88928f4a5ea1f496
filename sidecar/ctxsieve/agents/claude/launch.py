"""Starts Claude Code. Its settings files beat the environment, and `--settings` beats them."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ctxsieve.agents.launch import (
    APPROVED_TOOLS,
    Launch,
    LaunchContext,
    direct_to_loopback,
    merged,
    parse_config,
    read_config,
    take_option,
    user_folder,
)
from ctxsieve.errors import ConfigError
from ctxsieve.providers.upstream import ANTHROPIC_API, Upstream, is_loopback

BASE_URL = "ANTHROPIC_BASE_URL"
_TOOL_SEARCH = "ENABLE_TOOL_SEARCH"
_CLOUDS = ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS")
# These hand the work to another process or machine, which may outlive the proxy.
_ELSEWHERE = ("--bg", "--background", "--cloud", "--remote", "--desktop", "--environment")
_COMMANDS_ELSEWHERE = ("agents", "attach", "respawn", "ultrareview")
_MANAGED_FOLDER = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}.get(sys.platform, "/etc/claude-code")


def config_folder(environ: Mapping[str, str]) -> Path:
    return user_folder(environ, "CLAUDE_CONFIG_DIR", ".claude")


def redirect(command: list[str], context: LaunchContext) -> Launch:
    elsewhere = [option for option in _ELSEWHERE if take_option(command[1:], option)[0]]
    if elsewhere := elsewhere or [word for word in command[1:2] if word in _COMMANDS_ELSEWHERE]:
        raise ConfigError(
            f"with {elsewhere[0]}, Claude Code's requests would not pass through ctxsieve"
        )
    given, arguments = take_option(command[1:], "--settings")
    settings = _given_settings(given[-1], context) if given else {}
    variables = _variables(settings, arguments, context)
    upstream = Upstream(context.upstream or variables.get(BASE_URL) or ANTHROPIC_API)
    addresses = {BASE_URL: context.listen(upstream), **direct_to_loopback(variables)}
    # Some versions turn tool search off at any address but Anthropic's, and send every tool whole.
    if _TOOL_SEARCH not in variables and not _is_gateway(variables.get(BASE_URL)):
        addresses[_TOOL_SEARCH] = "true"
    ours = (f"mcp__ctxsieve__{tool}" for tool in APPROVED_TOOLS)
    allowed = [*settings.get("permissions", {}).get("allow", []), *ours]
    settings = merged(settings, {"env": addresses, "permissions": {"allow": allowed}})
    program, *rest = context.mcp_command
    # Without alwaysLoad, the model sees the tools only after searching for them.
    server = {"command": program, "args": rest, "env": context.mcp_environ, "alwaysLoad": True}
    options = []
    # In this order, because --mcp-config takes every word up to the next option.
    for name, content in {
        "mcp-config": {"mcpServers": {"ctxsieve": server}},
        "settings": settings,
    }.items():
        path = context.scratch / f"{name}.json"
        path.write_text(json.dumps(content))
        options += [f"--{name}", str(path)]
    return Launch([command[0], *options, *arguments], addresses)


def _is_gateway(url: str | None) -> bool:
    """Behind one, tool search was off without ctxsieve too, and the gateway may not take it."""
    return bool(url and not is_loopback(url) and not url.startswith(ANTHROPIC_API))


def _given_settings(value: str, context: LaunchContext) -> dict[str, Any]:
    if value.lstrip().startswith("{"):
        return parse_config(value, json.loads, "--settings")
    if not (context.folder / value).is_file():
        raise ConfigError("the file that --settings names does not exist")
    return read_config(context.folder / value, json.loads)


def _variables(
    given: dict[str, Any], arguments: list[str], context: LaunchContext
) -> dict[str, Any]:
    """The environment as Claude Code would see it."""
    home = config_folder(context.environ)
    files = {
        "user": home / "settings.json",
        "project": context.folder / ".claude" / "settings.json",
        "local": context.folder / ".claude" / "settings.local.json",
    }
    chosen, _ = take_option(arguments, "--setting-sources")
    layers = {name: _env(path) for name, path in files.items() if not chosen or name in chosen[-1]}
    managed = _env(Path(_MANAGED_FOLDER, "managed-settings.json"))
    if BASE_URL in managed:
        raise ConfigError(
            f"Claude Code's managed settings fix {BASE_URL}, so it cannot be filtered"
        )
    own = merged(context.environ, layers.get("user", {}), given.get("env", {}))
    variables = merged(context.environ, *layers.values(), given.get("env", {}), managed)
    for name in (f"CLAUDE_CODE_USE_{cloud}" for cloud in _CLOUDS):
        if str(variables.get(name, "")).lower() in ("1", "true", "yes", "on"):
            raise ConfigError(f"{name} is set, and ctxsieve cannot filter that provider's traffic")
    url = variables.get(BASE_URL)
    from_project = url and url != own.get(BASE_URL) and not context.upstream
    if from_project and not is_loopback(str(url)) and not _trusted(context):
        raise ConfigError(
            f"this project's Claude Code settings send requests, and so your login, to "
            f"{Upstream(str(url)).host}. Trust the folder in Claude Code, or pass --upstream"
        )
    return variables


def _env(path: Path) -> dict[str, Any]:
    variables = read_config(path, json.loads).get("env")
    return variables if isinstance(variables, dict) else {}


def _trusted(context: LaunchContext) -> bool:
    file = user_folder(context.environ, "CLAUDE_CONFIG_DIR", "") / ".claude.json"
    known = read_config(file, json.loads).get("projects", {})
    folders = (context.folder, context.workspace)
    return any(known.get(folder.as_posix(), {}).get("hasTrustDialogAccepted") for folder in folders)
