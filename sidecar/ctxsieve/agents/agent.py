"""All that the rest of ctxsieve knows of an agent."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ctxsieve.agents.launch import Launch, LaunchContext
from ctxsieve.agents.logs.reader import LogReader


@dataclass(frozen=True)
class Canary:
    """How `doctor` tries the agent out."""

    arguments: tuple[str, ...]  # to answer the prompt that follows, and exit
    read_calls: Callable[[Path], dict[str, Any]]  # by tool, the arguments that read a file


@dataclass(frozen=True)
class Agent:
    name: str  # its command
    launch: Callable[[list[str], LaunchContext], Launch] | None = None
    canary: Canary | None = None
    # Together they name a conversation. A side agent adds or changes one.
    session_headers: tuple[str, ...] = ()
    # Headers that describe the user's machine, each with what takes the private part out.
    metadata_filters: Mapping[str, Callable[[str], str]] = field(default_factory=dict)
    log_reader: type[LogReader] | None = None
    find_logs: Callable[[Mapping[str, str]], list[Path]] = lambda environ: []
