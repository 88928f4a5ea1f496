"""What it takes to cover one agent on this machine, as it is set up now."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ctxsieve.agents.agent import Agent, BaseUrls, Extension, Hooks
from ctxsieve.agents.registry import AGENTS
from ctxsieve.cover import editors, scripts
from ctxsieve.cover.address import address_file, original_url, redirected_url
from ctxsieve.cover.edits import Edit, JsonDefault, JsonItem, JsonValue, OwnFile
from ctxsieve.cover.files import TextFile
from ctxsieve.cover.places import cover_folder, launcher_folder
from ctxsieve.cover.programs import real_program
from ctxsieve.cover.shells import bypassing_alias, shell_edits
from ctxsieve.cover.user_path import system_path
from ctxsieve.errors import ConfigError
from ctxsieve.text import jsonc


@dataclass(frozen=True)
class Machine:
    state: Path
    environ: Mapping[str, str]
    settings_files: Sequence[Path]  # the editors'
    address: str


@dataclass
class Needs:
    edits: list[Edit] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # what only the user can close, and how
    advice: list[str] = field(default_factory=list)  # how to get more than the agent's level


def needs_of(agent: Agent, machine: Machine) -> Needs:
    needs = Needs()
    if agent.has_launcher:
        _add_launcher(needs, agent, machine)
    if agent.extension and agent.extension.setting:
        _add_extension(needs, agent, agent.extension, machine)
    if agent.hooks:
        needs.edits += _hook_edits(agent, agent.hooks, machine)
        needs.gaps += _switched_off(agent.hooks, machine)
    if agent.base_urls:
        _add_base_urls(needs, agent, agent.base_urls, machine)
    return needs


def _add_launcher(needs: Needs, agent: Agent, machine: Machine) -> None:
    path = scripts.launcher_path(launcher_folder(machine.state), agent.name)
    spec = {"agent": agent.name, "direct": agent.direct_commands, "undo": f"delete {path}"}
    needs.edits += scripts.launcher_files(path, f"start {agent.name} through ctxsieve", spec)
    names = [known.name for known in AGENTS.values() if known.has_launcher]
    needs.edits += shell_edits(machine.state, machine.environ, names)
    if agent.launch and (file := bypassing_alias(agent.name, machine.environ)):
        needs.gaps.append(f"An alias in {file} starts {agent.name} by its path. Remove that alias.")
    before = system_path().partition(str(path.parent))[0].rstrip(";")
    if before and (first := real_program(agent.name, {"PATH": before})):
        needs.gaps.append(
            f"{first} is on the system's PATH, which comes before yours. "
            f"Put {path.parent} first there, or install {agent.name} for yourself only."
        )


def _add_extension(needs: Needs, agent: Agent, extension: Extension, machine: Machine) -> None:
    setting, folder = str(extension.setting), cover_folder(machine.state) / "editor"
    path = scripts.launcher_path(folder, agent.name)
    folders = editors.extension_folders(machine.environ)
    spec = {
        "agent": agent.name,
        "direct": agent.direct_commands,
        "undo": f"remove {setting} from the editor's settings",
        "editor": True,
        "bundled": extension.program and f"{extension.id}-[0-9]*/{extension.program}",
        "extensions": list(map(str, folders)),
    }
    needs.edits += scripts.launcher_files(path, "", spec)
    for file in machine.settings_files:
        theirs = _json_value(file, [setting])
        if theirs and not str(theirs).endswith(str(Path("cover", "editor", path.name))):
            if not _mentions(Path(str(theirs)), path):
                needs.gaps.append(
                    f"{setting} in {file} names a program of your own, which stays. "
                    f'Remove the setting, or let that program end with: exec "{path}" "$@"'
                )
            continue
        summary = f"start the {agent.title} extension through ctxsieve"
        needs.edits.append(JsonValue(str(file), summary, [setting], str(path)))
        if extension.synced:  # another machine has no such launcher
            needs.edits.append(JsonItem(str(file), "", ["settingsSync.ignoredSettings"], setting))


def _hook_edits(agent: Agent, hooks: Hooks, machine: Machine) -> Iterator[Edit]:
    file = hooks.file(machine.environ)
    place = f"~/{file.relative_to(Path.home())}" if file.is_relative_to(Path.home()) else file
    reason = (
        "ctxsieve is missing or broken, so this was stopped. Install it again, or to go without "
        f"it run `ctxsieve unprotect {agent.name}` or remove its hooks from {place}"
    )
    posix, powershell = scripts.hook_commands(machine.state, agent.name, hooks.denial(reason))
    entry = hooks.entry(posix, powershell, os.name == "nt")
    summary = "let ctxsieve check prompts and tool calls"
    yield scripts.hook_file(machine.state)
    if hooks.shared:
        yield JsonDefault(str(file), "", ["version"], 1)
        yield from (JsonItem(str(file), summary, ["hooks", event], entry) for event in hooks.events)
    else:
        content = {"version": 1, "hooks": {event: [entry] for event in hooks.events}}
        yield OwnFile(str(file), summary, json.dumps(content, indent=2) + "\n")


def _switched_off(hooks: Hooks, machine: Machine) -> Iterator[str]:
    for file, setting, off in hooks.switches(machine.environ, machine.settings_files):
        if _json_value(file, [setting]) == off:
            yield f"{setting} in {file} switches hooks off. Remove that setting."


def _add_base_urls(needs: Needs, agent: Agent, base_urls: BaseUrls, machine: Machine) -> None:
    needs.edits.append(OwnFile(str(address_file(machine.state)), "", machine.address + "\n"))
    prefix = f"{machine.address}/{agent.name}"
    found = base_urls.find(machine.environ, prefix)
    for setting in found.settings:
        url = redirected_url(machine.address, agent.name, setting.url or setting.default)
        summary = f"send {agent.title}'s requests through ctxsieve"
        before = original_url(setting.url) if setting.url else None
        needs.edits.append(JsonValue(str(setting.file), summary, setting.keys, url, before))
    for step, url in found.by_hand:
        needs.gaps.append(f"{step} {redirected_url(machine.address, agent.name, url)}")
    steps = f"{base_urls.steps} For https://HOST/PATH, enter {prefix}/https/HOST/PATH"
    if agent.hooks:
        needs.advice.append(steps)
    elif found.gap:
        needs.gaps.append(f"{found.gap} {steps}")


def _json_value(file: Path, keys: list[str]) -> object:
    try:
        return jsonc.get(TextFile.read(file).text, keys)
    except ValueError as error:
        raise ConfigError(f"{file} cannot be parsed: {error}") from None


def _mentions(script: Path, launcher: Path) -> bool:
    try:
        with script.open("rb") as content:
            return bytes(launcher) in content.read(2**16)
    except (OSError, ValueError):
        return False
