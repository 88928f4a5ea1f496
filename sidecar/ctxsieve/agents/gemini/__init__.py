"""Gemini CLI."""

from ctxsieve.agents.agent import Agent, Canary
from ctxsieve.agents.gemini.launch import COMMANDS, RUN_HEADER, redirect
from ctxsieve.agents.gemini.log import GeminiReader, find_logs, folder_of
from ctxsieve.agents.gemini.settings import config_folder

AGENT = Agent(
    "gemini",
    "Gemini CLI",
    config_folder,
    launch=redirect,
    direct_commands=("--version", "-v", "--help", "-h", *COMMANDS),
    canary=Canary(("--skip-trust", "-p"), lambda file: {"read_file": {"file_path": str(file)}}),
    session_headers=(RUN_HEADER,),
    names_its_sessions=False,
    side_agent_tool="complete_task",
    log_reader=GeminiReader,
    compact_command="/compress",
    clear_command="/clear",
    find_logs=find_logs,
    log_folder=folder_of,
)
