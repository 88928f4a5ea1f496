"""All that the rest of ctxsieve knows of an agent."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ctxsieve.agents.launch import Launch, LaunchContext
from ctxsieve.agents.logs.reader import LogReader
from ctxsieve.privacy.attempt import Attempt

Environ = Mapping[str, str]
Json = dict[str, Any]
Switch = tuple[Path, str, bool]


@dataclass(frozen=True)
class Canary:
    """How `doctor` tries the agent out."""

    arguments: tuple[str, ...]  # to answer the prompt that follows, and exit
    read_calls: Callable[[Path], Json]  # by tool, the arguments that read a file


@dataclass(frozen=True)
class Extension:
    """The agent's VS Code extension."""

    id: str
    setting: str | None = None  # names the program that it starts
    # Where it keeps its own program, as a glob. Without one, it passes that as the first argument.
    program: str | None = None
    synced: bool = False  # whether Settings Sync copies the setting to other machines


@dataclass(frozen=True)
class Hooks:
    """How an agent that cannot be redirected asks before it reads or sends something."""

    file: Callable[[Environ], Path]
    shared: bool  # whether the user's own hooks are in that file too
    events: tuple[str, ...]
    entry: Callable[[str, str, bool], Json]  # from the POSIX and PowerShell commands, on Windows
    read: Callable[[Json], Attempt]  # raises ValueError for a payload that it does not know
    answer: Callable[[Json, str | None], Json]  # to a payload, with the reason to stop it if any
    denial: Callable[[str], Json]  # stops whatever the event was
    # Given the editors' settings files: each file, setting and value that would switch hooks off.
    switches: Callable[[Environ, Sequence[Path]], list[Switch]] = lambda environ, editors: []


@dataclass(frozen=True)
class UrlSetting:
    file: Path  # JSON
    keys: list[str]
    url: str | None
    default: str


@dataclass(frozen=True)
class FoundUrls:
    settings: Sequence[UrlSetting] = ()
    gap: str | None = None  # why redirecting these does not cover the agent
    # What only the user can redirect: how to, in words that its URL follows, and its URL now.
    by_hand: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class BaseUrls:
    """How an agent is pointed at the stable address."""

    steps: str  # for the user, where we cannot do it
    # Also takes the prefix that its redirected URLs have.
    find: Callable[[Environ, str], FoundUrls] = lambda environ, prefix: FoundUrls()
    # Given the editors' settings files: where the user types the address in.
    typed_in: Callable[[Environ, Sequence[Path]], list[Path]] = lambda environ, editors: []
    has_command: bool = False  # which then needs the address while no editor serves it
    overriding_options: tuple[str, ...] = ()  # with which its command takes other settings


@dataclass(frozen=True)
class Agent:
    name: str
    title: str
    config_folder: Callable[[Environ], Path]
    commands: tuple[str, ...] = ()  # on PATH; by default its name
    extension: Extension | None = None
    launch: Callable[[list[str], LaunchContext], Launch] | None = None
    direct_commands: tuple[str, ...] = ()  # first arguments with which it calls no model
    hooks: Hooks | None = None
    base_urls: BaseUrls | None = None
    canary: Canary | None = None
    # Together they name a conversation. A side agent adds or changes one.
    session_headers: tuple[str, ...] = ()
    names_its_sessions: bool = True  # else the header names a run, and no log has that name
    side_agent_tool: str = ""  # only a side agent has it, where no header tells one
    # How the prompts begin with which it resends a whole history to get one line for its display.
    one_line_prompts: tuple[str, ...] = ()
    parent_header: str = ""  # names the session that started a side agent with an id of its own
    # Headers that describe the user's machine, each with what takes the private part out.
    metadata_filters: Mapping[str, Callable[[str], str]] = field(default_factory=dict)
    log_reader: type[LogReader] | None = None
    # What the audit may advise the user to type.
    compact_command: str = "/compact"
    clear_command: str = "/new"
    hour_cache_command: str = ""
    find_logs: Callable[[Environ], list[Path]] = lambda environ: []
    log_folder: Callable[[Path], str] | None = None  # where it ran, if the log does not say

    @property
    def has_launcher(self) -> bool:
        return bool(self.launch or (self.base_urls and self.base_urls.has_command))
