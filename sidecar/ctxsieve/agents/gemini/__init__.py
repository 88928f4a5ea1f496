"""Gemini CLI, of which only the logs are understood."""

from pathlib import Path

from ctxsieve.agents.agent import Agent
from ctxsieve.agents.gemini.log import GeminiReader

AGENT = Agent(
    "gemini",
    "Gemini CLI",
    lambda environ: Path.home() / ".gemini",
    log_reader=GeminiReader,
    compact_command="/compress",
    clear_command="/clear",
)
