"""Claude Code."""

from ctxsieve.agents.agent import Agent, Canary
from ctxsieve.agents.claude.launch import config_folder, redirect
from ctxsieve.agents.claude.log import ClaudeCodeReader

AGENT = Agent(
    "claude",
    launch=redirect,
    canary=Canary(
        ("--no-session-persistence", "-p"), lambda file: {"Read": {"file_path": str(file)}}
    ),
    session_headers=("x-claude-code-session-id", "x-claude-code-agent-id"),
    log_reader=ClaudeCodeReader,
    find_logs=lambda environ: sorted(config_folder(environ).glob("projects/**/*.jsonl")),
)
