"""What a result holds, judged by the call that made it."""

import re
from enum import Flag, auto
from functools import lru_cache

from ctxsieve.core.actions import Action, Verb
from ctxsieve.core.compaction.signals import template
from ctxsieve.core.compaction.testruns import verdict_of
from ctxsieve.core.shell import Command, commands


class Holds(Flag):
    FILE = auto()  # text that the agent may edit, and so must see exactly
    HITS = auto()
    LISTING = auto()
    DIFF = auto()
    LOG = auto()  # whatever a program printed
    DOCUMENT = auto()  # prose or data from the web
    ANSWER = auto()  # from another agent, the user or an unknown tool: it may hold instructions
    SHORTENED = auto()  # by `ctxsieve exec`
    RECALLED = auto()


_VERBS = {
    Verb.READ: Holds.FILE,
    Verb.EDIT: Holds.FILE,
    Verb.WRITE: Holds.FILE,
    Verb.SEARCH: Holds.HITS | Holds.LISTING,
    Verb.SHELL: Holds.LOG,
    Verb.FETCH: Holds.DOCUMENT,
    Verb.RECALL: Holds.RECALLED,
}
_PROGRAMS = {
    Holds.FILE: "cat, bat, nl, head, tail, less, more, tac, sed, awk, get-content, git blame, "
    "git cat-file",
    Holds.HITS: "grep, egrep, fgrep, rg, ag, ack, git grep",
    Holds.LISTING: "ls, find, fd, tree, git ls-files, git ls-tree",
    Holds.DIFF: "diff, git diff, git show, gh pr diff",
    Holds.DOCUMENT: "curl, wget, man, pydoc, gh issue, gh pr view, git log",
    Holds.SHORTENED: "ctxsieve exec",
    Holds.RECALLED: "ctxsieve recall",
    Holds(0): "cd, pushd, popd, pwd, echo, printf, export, source, ., set, true, sleep, for, done, "
    "fi, test, [, mkdir, rm, cp, mv, touch, chmod, wc",
}
_HOLDS = {name: holds for holds, names in _PROGRAMS.items() for name in names.split(", ")}
_REMOTE = ("ssh", "docker", "podman", "kubectl")
_REMOTE_READ = re.compile(r"[^|;&]{1,300}? ((?:cat|nl|sed|head|tail) [^|;&]{1,500})")
_LOG_FILE = re.compile(r"\.(?:log|out|output)(?:\.\d+)?$")
_WANTS_OUTPUT = re.compile(
    r"(?<!\S)(?:-[a-z]{0,3}s[a-z]{0,3}|-r\w+|-W\S*|-bench\S*|-cover\S*|--(?:no-?capture|capture"
    r"|show-output|cov|durations|collect-only|log-cli|list)\S*)(?!\S)"
)
# Stack traces and diagnostics quote code, but are none.
_QUOTES_CODE = re.compile(r"\n(?:Traceback \(most| +at \S[^\n]{0,300}:\d+\)?\n|[ >]*\d+ [│|] )")
_CODE = r"[;{}]\n|\n[ \t]*(?:def|class|if|for|return|import|func|fn|let|const|self)\b"
# A pattern, the share of lines that must match it, and what the text then is.
_SHAPES = (
    (re.compile(r"\n *\d+(?:→|\t|[:|] )"), 0.7, Holds.FILE),
    (re.compile(r"\n[\w.@/-]*/[\w.@-]+(?=\n)"), 0.8, Holds.LISTING),
    (re.compile(r"\n\n#{1,4} \w[^\n]*\n\n"), 0.03, Holds.DOCUMENT),
    (re.compile(_CODE), 0.2, Holds.FILE),
)


def holds(action: Action) -> Holds:
    if action.command:
        return _of_script(action.command)
    return _VERBS.get(action.verb, Holds.ANSWER)


def sniff(content: Holds, body: str, exit_code: int | None) -> Holds:
    """Corrects the guess for a program or tool that could have printed anything."""
    if content not in (Holds.LOG, Holds.ANSWER):
        return content
    sample, end = "\n" + body[:4000], body[-2000:]
    if content is Holds.ANSWER:  # a report may quote a test run, but does not end with one
        is_run = verdict_of(end[-200:]) and "```" not in body
        return Holds.LOG if is_run or _is_repetitive(sample) else content
    if exit_code or verdict_of(end) or _QUOTES_CODE.search(sample + end):
        return content
    if "\ndiff --git " in sample:
        return Holds.DIFF
    lines = sample.count("\n") - sample.count("\n\n")
    for shape, share, found in _SHAPES:
        if lines > 5 and len(shape.findall(sample)) > lines * share:
            return found
    return content


def _is_repetitive(sample: str) -> bool:
    lines = [line for line in sample.split("\n") if len(line) > 15]
    return len(lines) > 20 and len(set(map(template, lines))) < len(lines) // 4


def only_runs_tests(script: str) -> bool:
    """Whether one program made the output, and was not asked for more than a verdict."""
    sources = [command for command in _sources(commands(script)) if _of_command(command)]
    return len(sources) <= 1 and not _WANTS_OUTPUT.search(script)


@lru_cache(maxsize=64)
def _of_script(script: str) -> Holds:
    found, every = Holds(0), commands(script)
    for command in _sources(every):
        found |= _of_command(command)
    for command in every:  # `find | xargs grep` and `find -exec cat`
        if command.program in ("xargs", "find"):
            for word in command.words[1:]:
                found |= _HOLDS.get(word, Holds(0)) & (Holds.FILE | Holds.HITS)
    return found or Holds.LOG


def _sources(every: list[Command]) -> list[Command]:
    """The commands that start a pipeline; the rest only filter what these print."""
    piped = [False, *(command.piped for command in every)]
    return [command for command, fed in zip(every, piped, strict=False) if not fed]


def _of_command(command: Command) -> Holds:
    if command.outputs or not command.words:
        return Holds(0)
    if command.program in _REMOTE and (read := _REMOTE_READ.fullmatch(" ".join(command.words))):
        return _of_command(Command(tuple(read[1].split()), (), command.piped)) or Holds.LOG
    operands = [word for word in command.words[1:] if not word.startswith("-")]
    if command.program == "git" and command.words[1:2] in (("-C",), ("-c",)):
        operands = operands[1:]
    names = (" ".join([command.program, *operands[:count]]) for count in (2, 1, 0))
    name = next((name for name in names if name in _HOLDS), "")
    found = _HOLDS.get(name, Holds.LOG)
    if found is Holds.LOG and "--help" in command.words:
        return Holds.DOCUMENT
    if name == "git show" and any(":" in word for word in operands):
        return Holds.FILE
    if found is Holds.FILE and (not operands or command.edits_in_place):
        return Holds(0)
    if found is Holds.FILE and _LOG_FILE.search(operands[-1]):
        return Holds.LOG
    if found is Holds.HITS and {"-l", "-rl", "--files"} & set(command.words):
        return Holds.LISTING
    return found
