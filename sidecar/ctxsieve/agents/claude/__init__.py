"""Claude Code."""

from ctxsieve.agents.agent import Agent, Canary, Extension
from ctxsieve.agents.claude.launch import config_folder, redirect
from ctxsieve.agents.claude.log import ClaudeCodeReader

AGENT = Agent(
    "claude",
    "Claude Code",
    config_folder,
    extension=Extension("anthropic.claude-code", "claudeCode.claudeProcessWrapper"),
    launch=redirect,
    direct_commands=(
        *("--version", "-v", "--help", "-h", "auth", "login", "logout", "setup-token", "mcp"),
        *("plugin", "plugins", "install", "update", "upgrade", "doctor", "accept-program"),
        *("logs", "stop", "kill", "rm", "purge"),
    ),
    canary=Canary(
        ("--no-session-persistence", "-p"), lambda file: {"Read": {"file_path": str(file)}}
    ),
    session_headers=("x-claude-code-session-id", "x-claude-code-agent-id"),
    one_line_prompts=(
        "Describe your most recent action in 3-5 words",  # a side agent's status
        "The user stepped away and is coming back. Recap in",
        "[SUGGESTION MODE:",  # what the user may type next
        "Generate a short kebab-case name (",
    ),
    log_reader=ClaudeCodeReader,
    clear_command="/clear",
    hour_cache_command="export ENABLE_PROMPT_CACHING_1H=1",
    find_logs=lambda environ: sorted(config_folder(environ).glob("projects/**/*.jsonl")),
)
