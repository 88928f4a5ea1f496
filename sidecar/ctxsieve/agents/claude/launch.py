"""Starts Claude Code. Its settings files beat the environment, and `--settings` beats them."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ctxsieve.agents.claude import clouds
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
_AWS_FILES = ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE")  # can name a program to run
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
    layers = _layers(settings, arguments, context)
    variables = _variables(layers, context)
    upstream = Upstream(context.upstream or variables.get(BASE_URL) or ANTHROPIC_API)
    addresses = {BASE_URL: context.listen(upstream), **direct_to_loopback(variables)}
    hosted = clouds.url_variables(variables)
    exports = any(layer.get("awsCredentialExport") for layer in layers.values())
    for name in hosted:
        url = context.upstream or variables.get(name)
        addresses[name] = context.listen(clouds.upstream_for(name, url, variables, exports))
    # Some versions turn tool search off at any address but Anthropic's, and send every tool whole.
    if not (hosted or _TOOL_SEARCH in variables or _is_gateway(variables.get(BASE_URL))):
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


def _layers(
    given: dict[str, Any], arguments: list[str], context: LaunchContext
) -> dict[str, dict[str, Any]]:
    """The settings that Claude Code would load. Later ones win."""
    files = {
        "user": config_folder(context.environ) / "settings.json",
        "project": context.folder / ".claude" / "settings.json",
        "local": context.folder / ".claude" / "settings.local.json",
    }
    chosen, _ = take_option(arguments, "--setting-sources")
    names = [name for name in files if not chosen or name in chosen[-1]]
    managed = read_config(Path(_MANAGED_FOLDER, "managed-settings.json"), json.loads)
    loaded = {name: read_config(files[name], json.loads) for name in names}
    return loaded | {"given": given, "managed": managed}


def _variables(layers: dict[str, dict[str, Any]], context: LaunchContext) -> dict[str, Any]:
    """The environment as Claude Code would see it."""
    envs = {name: it["env"] for name, it in layers.items() if isinstance(it.get("env"), dict)}
    own = merged(context.environ, *(envs.get(name, {}) for name in ("user", "given", "managed")))
    variables = merged(context.environ, *envs.values())
    hosted = clouds.url_variables(variables)
    for name in (BASE_URL, *hosted):
        if name in envs.get("managed", {}):
            raise ConfigError(
                f"Claude Code's managed settings fix {name}, so it cannot be filtered"
            )
        url = variables.get(name)
        from_project = url and url != own.get(name) and not context.upstream
        if from_project and not is_loopback(str(url)) and not _trusted(context):
            raise ConfigError(
                f"this project's Claude Code settings send requests, and so your login, to "
                f"{Upstream(str(url)).host}. Trust the folder in Claude Code, or pass --upstream"
            )
    for name in _AWS_FILES if hosted else ():
        if variables.get(name) != own.get(name) and not _trusted(context):
            raise ConfigError(
                f"this project's Claude Code settings set {name}. Trust the folder in Claude Code"
            )
    return variables


def _trusted(context: LaunchContext) -> bool:
    file = user_folder(context.environ, "CLAUDE_CONFIG_DIR", "") / ".claude.json"
    known = read_config(file, json.loads).get("projects", {})
    folders = (context.folder, context.workspace)
    return any(known.get(folder.as_posix(), {}).get("hasTrustDialogAccepted") for folder in folders)
