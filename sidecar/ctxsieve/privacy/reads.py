"""Decides on a tool's result by the files that its call named."""

import re
from fnmatch import fnmatchcase
from functools import partial

from ctxsieve.actions import Action, Verb, action_of
from ctxsieve.privacy import access
from ctxsieve.privacy.finder import Finder
from ctxsieve.privacy.listings import find_headed, find_listed
from ctxsieve.privacy.placeholders import Span, file_notice
from ctxsieve.privacy.rarity import is_commonplace
from ctxsieve.privacy.rules.paths import is_within
from ctxsieve.shell import commands
from ctxsieve.transcript import Part

# That a file is missing gives nothing away, and the agent needs to know it.
_SAYS_NOTHING = re.compile(
    r"(?:Exit code|Chunk ID|Wall time|Process exited|Original token count|Script)[\w :.-]{0,30}"
    r"|Output:|.*(?:No such file|File does not exist|File not found|ENOENT).*|"
)


def private_reads(finder: Finder, call: Part | None) -> tuple[list[str], bool]:
    """The names of the private files that the call shows, and whether it shows nothing else."""
    if call is None:
        return [], False
    action, paths = action_of(call), finder.paths
    shown = access.shown(call, action, paths)
    # A mere word in a command may look like a private file's name; a viewer's operand is one.
    sure = {paths.absolute(path) for path in action.reads}
    private, matched = [], []
    for path in shown:
        if "*" in path or "?" in path:
            matched += [it for it in finder.index.files if _expands_to(paths.name(path), it)]
        if paths.rule(path) and (
            path in sure or paths.real_file(path) or paths.listed(path.rpartition("/")[0] + "/")
        ):
            private.append(paths.name(path))
    if not private or action.verb is Verb.EDIT:
        return private or matched, False
    others = [it for it in commands(action.command) if not it.piped and it.program != "cd"]
    return [*private, *matched], len(private) == len(shown) and len(others) <= 1


def judge_result(finder: Finder, text: str, call: Part | None) -> str | list[Span]:
    """The private file for whose sake all of it is withheld, or else the lines to withhold."""
    if call is None:
        return []
    action, (private, alone) = action_of(call), private_reads(finder, call)
    if any(text == file_notice(name) for name in private):
        return []
    if len(text) < 600 and all(map(_SAYS_NOTHING.fullmatch, text.splitlines())):
        return []
    is_edit = action.verb is Verb.EDIT
    spans = _in_passing(finder, text, call, action)
    for name in private:
        file = finder.index.files.get(name)
        if not (alone or file) and _is_missing(finder, name, text, action):
            continue
        if alone or not (file and file.is_covered):
            if not is_edit or "\n" in text:  # an edit's one line only says that it was made
                return name
        elif lines := list(finder.index.content.find_any_line([name], text)):
            spans += lines
        elif not (is_edit or access.only_quotes(action) or "withheld, from private file" in text):
            return name  # it came out in some shape that we cannot know
    return spans


def _in_passing(finder: Finder, text: str, call: Part, action: Action) -> list[Span]:
    """Lines of files that the call may have shown, as `find notes | xargs cat` does."""
    paths, files = finder.paths, finder.index.files
    spans: list[Span] = []
    if action.verb is Verb.SEARCH or re.search(r"grep\b|\b(?:rg|ag|ack)\b", action.command):
        for folder in access.folders(call, action, paths):
            private = partial(_private_name, finder, folder)
            spans += find_headed(text, private)
            spans += find_listed(text, private, searched=True)
    if files and action.verb not in (Verb.EDIT, Verb.WRITE, Verb.PLAN, Verb.RECALL):
        named = []
        for path in access.mentioned(call, action, paths):
            name = paths.name(path)
            if "*" in name or "?" in name:
                named += [it for it in files if _expands_to(name, it)]
            elif name in files:
                named.append(name)
            elif name in finder.index.folders and paths.listed(path + "/"):
                named += [it for it in files if it.startswith(name + "/")]
        lines = finder.index.content.find_any_line(named, text) if named else ()
        spans += (it for it in lines if not is_commonplace(text[it.start : it.end]))
    return spans


def _private_name(finder: Finder, folder: str, path: str) -> str | None:
    paths = finder.paths
    path = paths.absolute(path, folder)
    real = paths.real_file(path) if is_within(path, paths.root) else None  # it may be a link
    return finder.private_name(path) or (real and finder.private_name(real))


def _is_missing(finder: Finder, name: str, text: str, action: Action) -> bool:
    """As in `cat .env 2>/dev/null; ls`. A namesake counts: the shell may be in another folder."""
    base = name.rpartition("/")[2]
    return (
        (f"{base}: No such file" in text or bool(re.search("2> ?/dev/null", action.command)))
        and name[0] not in "/~"
        and not finder.paths.real_file(finder.paths.absolute(name))
        and not any(it.endswith("/" + base) for it in finder.index.files)
    )


def _expands_to(glob: str, name: str) -> bool:
    """As in a shell, where `*` passes over neither a slash nor a leading dot."""
    if "**" in glob:
        return fnmatchcase(name, glob.replace("**/", "*"))
    return glob.count("/") == name.count("/") and all(
        fnmatchcase(part, pattern) and (part[:1] != "." or pattern[:1] == ".")
        for part, pattern in zip(name.split("/"), glob.split("/"), strict=True)
    )
