"""Decides on a tool's result by the files that its call named."""

import re
from fnmatch import fnmatchcase

from ctxsieve.core.actions import Verb, action_of
from ctxsieve.core.privacy import access
from ctxsieve.core.privacy.finder import Finder
from ctxsieve.core.privacy.placeholders import Span, file_notice
from ctxsieve.core.shell import commands
from ctxsieve.core.transcript import Part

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
            matched += [it for it in finder.holdings.files if fnmatchcase(it, paths.name(path))]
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
    private, alone = private_reads(finder, call)
    if not private or any(text == file_notice(name) for name in private):
        return []
    if len(text) < 600 and all(map(_SAYS_NOTHING.fullmatch, text.splitlines())):
        return []
    is_edit = action_of(call).verb is Verb.EDIT
    spans: list[Span] = []
    for name in private:
        file = finder.holdings.files.get(name)
        if alone or not (file and file.digest and file.text):
            if not is_edit or "\n" in text:  # an edit's one line only says that it was made
                return name
        elif lines := list(finder.holdings.content.find_any_line(name, text)):
            spans += lines
        elif not is_edit and "withheld, from private file" not in text:
            return name  # it came out in some shape that we cannot know
    return spans
