"""OpenCode."""

from ctxsieve.agents.agent import Agent, Canary
from ctxsieve.agents.launch import user_folder
from ctxsieve.agents.opencode.database import find_databases
from ctxsieve.agents.opencode.launch import redirect
from ctxsieve.agents.opencode.log import OpenCodeReader

AGENT = Agent(
    "opencode",
    "OpenCode",
    lambda environ: user_folder(environ, "XDG_CONFIG_HOME", ".config") / "opencode",
    launch=redirect,
    direct_commands=(
        *("--version", "-v", "--help", "-h", "auth", "providers", "mcp", "plugin", "upgrade"),
        *(
            "uninstall",
            "completion",
            "models",
            "stats",
            "export",
            "import",
            "session",
            "db",
            "debug",
        ),
    ),
    canary=Canary(("run",), lambda file: {"read": {"filePath": str(file)}}),
    session_headers=("x-opencode-session-id",),
    parent_header="x-opencode-parent-session-id",
    log_reader=OpenCodeReader,
    find_logs=find_databases,
)
