"""Starts Codex. Its provider keeps its name and login; only the address is overridden."""

import json
import subprocess
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ctxsieve.agents.launch import (
    APPROVED_TOOLS,
    Launch,
    LaunchContext,
    merged,
    read_config,
    take_option,
    user_folder,
)
from ctxsieve.errors import ConfigError
from ctxsieve.providers.upstream import openai_upstream

_ELSEWHERE = ("--oss", "--remote", "--cloud")


def config_folder(environ: Mapping[str, str]) -> Path:
    return user_folder(environ, "CODEX_HOME", ".codex")


def redirect(command: list[str], context: LaunchContext) -> Launch:
    overrides, arguments = take_option(command[1:], "-c", "--config")
    for option in _ELSEWHERE:
        if take_option(arguments, option)[0]:
            raise ConfigError(f"with {option}, Codex's requests would not pass through ctxsieve")
    config = _config(overrides, arguments, context)
    name = config.get("model_provider", "openai")
    # All of them, as a resumed thread or a side agent may have another than the default.
    urls = {"openai_base_url": config.get("openai_base_url")} | {
        f"model_providers.{other}.base_url": provider.get("base_url")
        for other, provider in config.get("model_providers", {}).items()
        if "." not in other and (other == name or provider.get("base_url"))
    }
    if name != "openai" and f"model_providers.{name}.base_url" not in urls:
        raise ConfigError(f"ctxsieve cannot redirect Codex's provider {name}")
    program, *rest = context.mcp_command
    server = {
        "command": program,
        "args": rest,
        **{f"env.{variable}": value for variable, value in context.mcp_environ.items()},
        **{f"tools.{tool}.approval_mode": "approve" for tool in APPROVED_TOOLS},
        "omit_tools_from": ["deferred"],  # or the model is not told that they exist
        "required": True,  # or the first request may leave without them
        "startup_timeout_sec": 120,  # a busy machine can take longer than Codex's own limit
    }
    ours: dict[str, Any] = {"model_provider": name}
    for key, url in urls.items():
        ours[key] = context.listen(openai_upstream(context.upstream or url))
    ours |= {f"mcp_servers.ctxsieve.{field}": value for field, value in server.items()}
    # The last override wins, so the user's own move to the front.
    overrides += [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in ours.items()]
    options = [word for override in overrides for word in ("-c", override)]
    return Launch([command[0], *_own_process(command[0], arguments, context), *options, *arguments])


def _config(overrides: list[str], arguments: list[str], context: LaunchContext) -> dict[str, Any]:
    home = config_folder(context.environ)
    profiles, _ = take_option(arguments, "-p", "--profile")
    files = [Path("/etc/codex/config.toml")]
    files += [] if "--ignore-user-config" in arguments else [home / "config.toml"]
    files += [home / f"{profile}.config.toml" for profile in profiles[-1:]]
    return merged(*(read_config(file, tomllib.loads) for file in files), *map(_override, overrides))


def _override(text: str) -> dict[str, Any]:
    key, _, literal = (part.strip() for part in text.partition("="))
    try:
        value = tomllib.loads(f"value = {literal}")["value"]
    except ValueError:
        value = literal
    for name in reversed(key.split(".")):
        value = {name: value}
    return dict(value)


def _own_process(program: str, arguments: list[str], context: LaunchContext) -> list[str]:
    """Newer versions hand the work to a shared background server, which we did not configure."""
    usage = subprocess.run(
        [program, "--help"], env=context.environ, stdin=subprocess.DEVNULL, capture_output=True
    )
    needed = b"--no-daemon" in usage.stdout and "--no-daemon" not in arguments
    return ["--no-daemon"] if needed else []
