"""Gemini CLI, of which only the logs are understood."""

from ctxsieve.agents.agent import Agent
from ctxsieve.agents.gemini.log import GeminiReader

AGENT = Agent("gemini", log_reader=GeminiReader)
