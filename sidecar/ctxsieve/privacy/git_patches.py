"""Which files `git diff` and its kin would print. They need not name them, so git is asked."""

import os
import subprocess
from contextlib import suppress
from itertools import pairwise

from ctxsieve.actions import likely_action
from ctxsieve.errors import NotFoundError
from ctxsieve.privacy import access
from ctxsieve.privacy.rules.paths import Paths
from ctxsieve.shell import Command, programs
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Part

_PATCH = lazy_regex(r"-[puUL]|--patch|--unified|--word-diff|--color-words")
_SUMMARY = lazy_regex(r"-s$|--(?:(?:num|short)?stat|name-only|name-status|quiet|no-patch|check)")
# The only options that we pass on: they choose commits or sides, and run and write nothing.
_CHOOSES = lazy_regex(r"--|--(?:cached|staged|merge-base|all|follow)|-n?\d+|--max-count=\d+")
_HARMLESS = lazy_regex(r"-[pubw]|-U\d+|--(?:patch|unified|stat|oneline|color|no-|ignore-|word-).*")
# A repository's own configuration could name programs for git to run.
_GIT = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false"]
_GIT += ["-c", "diff.relative=false"]
_NAMES = ["--name-only", "-z", "--no-renames", "--no-ext-diff", "--no-textconv", "--format="]
_LISTING = ["ls-files", "-z", "--full-name", "--exclude-standard"]
_SECONDS = 3


def private_in_patch(call: Part, paths: Paths) -> list[str]:
    action = likely_action(call)
    commands = [it for it in access.script_of(action, paths).commands if it.program == "git"]
    if not any(map(_prints_patch, commands)):
        return []
    files = []
    for command in commands:
        for folder in access.located(_folder(command), action, paths):
            names = (
                _printed(command, folder) if _prints_patch(command) else _staged(command, folder)
            )
            if names and (top := _ask(folder, "rev-parse", "--show-toplevel")):
                files += [f"{top[0]}/{name}" for name in names]
    return [paths.name(file) for file in dict.fromkeys(files) if paths.listed(file)]


def _prints_patch(command: Command) -> bool:
    verb, *rest = programs.operands(command) or [""]
    if command.silenced or (verb == "show" and rest and all(":" in it[1:] for it in rest)):
        return False  # `REVISION:PATH` names its file
    if any(map(_PATCH.match, command.words)):
        return verb in ("diff", "show", "log") or [verb, *rest[:1]] == ["stash", "show"]
    return verb in ("diff", "show") and not any(map(_SUMMARY.match, command.words))


def _folder(command: Command) -> str:
    moved = (word for before, word in pairwise(command.words[:5]) if before == "-C")
    return command.located(next(moved, "."))


def _printed(command: Command, folder: str) -> list[str]:
    verb, *operands = programs.operands(command)
    pairs = pairwise(command.words[command.words.index(verb) :])
    given = [f"-n{word}" if before == "-n" else word for before, word in pairs if word != "-n"]
    kept = [it for it in given if not it.startswith("-") or _CHOOSES.fullmatch(it)]
    names = None
    if verb == "stash":
        names = _ask(folder, "stash", "show", *_NAMES, *operands[1:])
    elif all(it in kept or _HARMLESS.fullmatch(it) for it in given):
        names = _ask(folder, verb, *_NAMES, *kept)
    if names is None:  # in doubt, any file that git tracks
        places = kept[kept.index("--") + 1 :] if "--" in kept else []
        names = _ask(folder, *_LISTING, "--", *places or [":/"])
    return names or []


def _staged(command: Command, folder: str) -> list[str]:
    """What is only on disk now, but may be in the patch that the same script prints."""
    verb, *places = programs.operands(command) or [""]
    if verb == "add":
        new = [] if {"-u", "--update"} & set(command.words) else ["--others"]
        return _ask(folder, *_LISTING, "--modified", *new, "--", *places or [":/"]) or []
    if verb in ("commit", "stash"):
        return _ask(folder, "diff", *_NAMES, "HEAD") or []
    return []


def _ask(folder: str, *arguments: str) -> list[str] | None:
    """None when git refuses, or takes too long."""
    try:
        with suppress(subprocess.SubprocessError):
            printed = subprocess.check_output(
                [*_GIT, "-C", folder, *arguments],
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=_SECONDS,
            )
            return list(filter(None, (it.strip("\n") for it in os.fsdecode(printed).split("\0"))))
    except OSError:
        raise NotFoundError("git cannot be run, to see which files this would print") from None
    return None
