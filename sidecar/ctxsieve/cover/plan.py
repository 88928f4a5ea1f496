"""Works out what `protect` or `unprotect` would change, and then changes it.

Each file is planned alike: undo what the record says of it, then apply what is wanted now. So a
repeat changes nothing, an upgrade replaces the old edits, and agents can leave in any order.
Nothing is written unless every file can be.
"""

import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ctxsieve.agents.agent import Agent
from ctxsieve.agents.registry import AGENTS
from ctxsieve.cover import editors
from ctxsieve.cover.address import new_address, saved_address, without_address
from ctxsieve.cover.edits import Edit, JsonDefault, OwnFile, ShellBlock
from ctxsieve.cover.files import TextFile
from ctxsieve.cover.needs import Machine, needs_of
from ctxsieve.cover.places import hook_endpoints
from ctxsieve.cover.programs import real_program
from ctxsieve.cover.record import AppliedEdit, CoverRecord, load_record, save_record
from ctxsieve.cover.user_path import read_target
from ctxsieve.errors import ConfigError
from ctxsieve.workspace.settings import state_folder


@dataclass(frozen=True)
class FileChange:
    file: TextFile
    text: str | None  # None deletes the file
    summary: str
    executable: bool


@dataclass(frozen=True)
class CoverPlan:
    state: Path
    changes: list[FileChange]
    record: CoverRecord  # as it will be


def this_machine(environ: Mapping[str, str], settings_files: Iterable[str]) -> Machine:
    state = state_folder(environ)
    named = map(Path, filter(_has_folder, settings_files))
    files = list(dict.fromkeys([*editors.settings_files(environ), *named]))
    return Machine(state, environ, files, saved_address(state) or new_address())


def plan_protect(
    agents: Sequence[Agent], environ: Mapping[str, str], settings_files: Sequence[str] = ()
) -> CoverPlan:
    record = load_record(state_folder(environ))
    named = filter(_has_folder, settings_files)
    record.settings_files = list(dict.fromkeys([*record.settings_files, *named]))
    machine = this_machine(environ, record.settings_files)
    wanted = [(agent.name, edit) for agent in agents for edit in needs_of(agent, machine).edits]
    if wanted:
        record.python = sys.executable
    record.agents = {name: time.time() for name, _ in wanted} | record.agents
    return _plan(machine.state, record, {agent.name for agent in agents}, wanted)


def plan_unprotect(agents: Sequence[Agent], environ: Mapping[str, str]) -> CoverPlan:
    state = state_folder(environ)
    record, names = load_record(state), {agent.name for agent in agents}
    if not record.agents:
        record.edits += _left_behind(agents, this_machine(environ, ()))
    record.agents = {name: since for name, since in record.agents.items() if name not in names}
    plan = _plan(state, record, names, [])
    plan.changes.extend(_typed_addresses(agents, environ, record))
    return plan


def plan_retire_address(environ: Mapping[str, str]) -> CoverPlan:
    """For when no editor will serve the address again: nothing may be left pointing at it."""
    users = [agent for agent in AGENTS.values() if agent.base_urls]
    stranded = [it for it in users if not it.hooks and not _only_launched(it, environ)]
    plan = plan_unprotect(stranded, environ)
    plan.changes.extend(_typed_addresses([it for it in users if it.hooks], environ, plan.record))
    return plan


def carry_out(plan: CoverPlan) -> None:
    for change in plan.changes:
        if read_target(change.file.path) != change.file:
            raise ConfigError(f"{change.file.path} has changed meanwhile. Nothing was written")
    try:
        if plan.record.agents:  # first, so that what is half done can be undone
            save_record(plan.state, plan.record)
        for change in plan.changes:
            if change.text is None:
                change.file.delete()
            else:
                change.file.write(change.text, change.executable)
        save_record(plan.state, plan.record)
    except OSError as error:
        raise ConfigError(f"cannot write {error.filename}: {error.strerror}") from None
    if plan.changes:
        shutil.rmtree(hook_endpoints(plan.state), ignore_errors=True)
    for folder in sorted(plan.record.created, key=len, reverse=True):
        with suppress(OSError):  # unless it is an empty folder
            Path(folder).rmdir()


def _has_folder(file: str) -> bool:
    return Path(file).is_absolute() and Path(file).parent.is_dir()


def _only_launched(agent: Agent, environ: Mapping[str, str]) -> bool:
    """Its launcher serves the address, but not for its extension."""
    has_extension = agent.extension and editors.has_extension(agent.extension.id, environ)
    return bool(agent.has_launcher and real_program(agent.name, environ) and not has_extension)


def _typed_addresses(
    agents: Sequence[Agent], environ: Mapping[str, str], record: CoverRecord
) -> Iterator[FileChange]:
    """The user put these in at our request, and the agent would get no answer from them."""
    settings = [*editors.settings_files(environ), *map(Path, record.settings_files)]
    for agent in agents:
        paths = agent.base_urls.typed_in(environ, settings) if agent.base_urls else []
        for file in map(TextFile.read, {path.resolve(): path for path in paths}.values()):
            if (text := without_address(file.text, agent.name)) != file.text:
                yield FileChange(file, text, "use the provider's own address again", False)


def _plan(
    state: Path, record: CoverRecord, named: set[str], wanted: list[tuple[str, Edit]]
) -> CoverPlan:
    """Gives the `named` agents the `wanted` edits in place of those that they have."""
    changes, applied = [], []
    # Two names may lead to one file, as when `.bash_profile` links to `.bashrc`.
    paths = [*(edit.path for _, edit in wanted), *(it.edit.path for it in record.edits)]
    real = {path: Path(path).resolve() for path in paths}
    for target, path in sorted({real[path]: path for path in sorted(paths)}.items()):
        file = read_target(Path(path))
        old = [it for it in record.edits if real[it.edit.path] == target]
        new = [(agent, edit) for agent, edit in wanted if real[edit.path] == target]
        try:
            text, edits = _edited(file.text, old, named, new)
        except ValueError as error:
            raise ConfigError(f"{path} cannot be parsed: {error}") from None
        applied += edits
        if change := _change(file, text, old, edits, path in record.created):
            changes.append(change)
            if not file.exists:
                record.created += [path, *map(str, file.missing_folders)]
    created = list(dict.fromkeys(record.created))
    return CoverPlan(state, changes, replace(record, edits=applied, created=created))


def _edited(
    text: str, old: list[AppliedEdit], named: set[str], wanted: list[tuple[str, Edit]]
) -> tuple[str, list[AppliedEdit]]:
    kept = [(agent, it.edit) for it in old for agent in it.agents if agent not in named]
    pairs = [*kept, *wanted]

    def agents_of(edit: Edit) -> list[str]:
        return sorted({agent for agent, other in pairs if other == edit})

    recorded = [it.edit for it in old]
    in_place = all(edit in recorded and edit.holds(text) for _, edit in wanted)
    if in_place and all(map(agents_of, recorded)):
        return text, [replace(it, agents=agents_of(it.edit)) for it in old]
    for it in reversed(old):
        text = it.edit.revert(text, it.trace)
    applied: list[AppliedEdit] = []
    for _, edit in pairs:
        if all(edit != it.edit for it in applied):
            newest = next((other for _, other in wanted if other == edit), edit)
            text, trace = newest.apply(text)
            applied.append(AppliedEdit(newest, trace, agents_of(edit)))
    return text, applied


def _change(
    file: TextFile, text: str, old: list[AppliedEdit], new: list[AppliedEdit], created: bool
) -> FileChange | None:
    before, after = [it.edit for it in old], [it.edit for it in new]
    executable = any(isinstance(edit, OwnFile) and edit.executable for edit in after)
    lost_mode = executable and text and not shutil.which(file.path)
    if text == file.text and not lost_mode:
        return None
    if not file.writable:
        adds_block = any(isinstance(edit, ShellBlock) for edit in after)
        advice = f". Add these lines yourself:{text[len(file.text) :]}" if adds_block else ""
        raise ConfigError(f"{file.path} is read-only, so nothing was changed{advice}")
    if added := [edit for edit in after if not edit.holds(file.text) or lost_mode]:
        return FileChange(file, text, _summary(added), executable)
    removed = _summary([edit for edit in before if edit not in after], " or ")
    is_ours = created or any(isinstance(edit, OwnFile) for edit in before)
    if is_ours and not text:
        return FileChange(file, None, "delete, as it holds nothing of yours", executable)
    return FileChange(file, text, f"no longer {removed}", executable)


def _summary(edits: list[Edit], between: str = "; ") -> str:
    return between.join(dict.fromkeys(edit.summary for edit in edits if edit.summary))


def _left_behind(agents: Sequence[Agent], machine: Machine) -> Iterable[AppliedEdit]:
    """With the record gone, what `protect` would write is looked for instead."""
    for agent in agents:
        with suppress(ConfigError, ValueError):  # a broken file, of an agent never covered perhaps
            for edit in needs_of(agent, machine).edits:
                file = read_target(Path(edit.path))
                present = file.exists if isinstance(edit, OwnFile) else edit.holds(file.text)
                if present and not isinstance(edit, JsonDefault):
                    trace = edit.apply(file.text)[1]
                    yield AppliedEdit(edit, trace, [agent.name])
