"""OpenCode."""

from ctxsieve.agents.agent import Agent, Canary
from ctxsieve.agents.opencode.database import find_databases
from ctxsieve.agents.opencode.launch import redirect
from ctxsieve.agents.opencode.log import OpenCodeReader

AGENT = Agent(
    "opencode",
    launch=redirect,
    canary=Canary(("run",), lambda file: {"read": {"filePath": str(file)}}),
    session_headers=("x-opencode-session-id",),
    log_reader=OpenCodeReader,
    find_logs=find_databases,
)
