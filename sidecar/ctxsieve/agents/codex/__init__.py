"""Codex."""

import json
from pathlib import Path
from typing import Any

from ctxsieve.agents.agent import Agent, Canary, Extension
from ctxsieve.agents.codex.launch import config_folder, redirect
from ctxsieve.agents.codex.log import CodexReader
from ctxsieve.text import jsontext


def _read_calls(file: Path) -> dict[str, Any]:
    shell = {"cmd": f"cat {file.name}"}
    script = f"text(await tools.exec_command({jsontext.dumps(shell)}))"
    return {"exec": script, "exec_command": shell}


def _without_workspaces(metadata: str) -> str:
    """`workspaces` lists each checkout's path, git remotes and commit."""
    try:
        fields = jsontext.loads(metadata)
    except ValueError:
        return metadata
    if not isinstance(fields, dict) or fields.pop("workspaces", None) is None:
        return metadata
    return json.dumps(fields, separators=(",", ":"))


AGENT = Agent(
    "codex",
    "Codex",
    config_folder,
    extension=Extension("openai.chatgpt", "chatgpt.cliExecutable", "bin/*/codex*", synced=True),
    launch=redirect,
    direct_commands=(
        *("--version", "-V", "--help", "-h", "help", "login", "logout", "mcp", "plugin", "update"),
        *("completion", "doctor", "sandbox", "features", "archive", "unarchive", "delete", "apply"),
    ),
    canary=Canary(("exec", "--ephemeral", "--skip-git-repo-check"), _read_calls),
    session_headers=("thread-id",),
    parent_header="x-codex-parent-thread-id",
    metadata_filters={"x-codex-turn-metadata": _without_workspaces},
    log_reader=CodexReader,
    find_logs=lambda environ: sorted(config_folder(environ).glob("*sessions/**/rollout-*.jsonl*")),
)
