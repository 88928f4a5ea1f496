"""What a result holds, judged by the call that made it."""

from enum import Flag, auto
from functools import lru_cache

from ctxsieve.actions import Action, Verb
from ctxsieve.compaction.signals import template
from ctxsieve.compaction.testruns import verdict_of
from ctxsieve.shell import Command, commands
from ctxsieve.text.patterns import lazy_regex


class ContentKind(Flag):
    FILE = auto()  # text that the agent may edit, and so must see exactly
    HITS = auto()
    LISTING = auto()
    DIFF = auto()
    LOG = auto()  # whatever a program printed
    DOCUMENT = auto()  # prose or data from the web
    ANSWER = auto()  # from another agent, the user or an unknown tool: it may hold instructions
    SHORTENED = auto()  # by `ctxsieve exec`
    RECALLED = auto()


NOTHING = ContentKind(0)
_VERBS = {
    Verb.READ: ContentKind.FILE,
    Verb.EDIT: ContentKind.FILE,
    Verb.WRITE: ContentKind.FILE,
    Verb.SEARCH: ContentKind.HITS | ContentKind.LISTING,
    Verb.SHELL: ContentKind.LOG,
    Verb.FETCH: ContentKind.DOCUMENT,
    Verb.RECALL: ContentKind.RECALLED,
}
_PROGRAMS = {
    ContentKind.FILE: "cat, bat, nl, head, tail, less, more, tac, sed, awk, get-content, "
    "git blame, git cat-file",
    ContentKind.HITS: "grep, egrep, fgrep, rg, ag, ack, git grep",
    ContentKind.LISTING: "ls, find, fd, tree, git ls-files, git ls-tree",
    ContentKind.DIFF: "diff, git diff, git show, gh pr diff",
    ContentKind.DOCUMENT: "curl, wget, man, pydoc, gh issue, gh pr view, git log",
    ContentKind.SHORTENED: "ctxsieve exec",
    ContentKind.RECALLED: "ctxsieve recall",
    NOTHING: "cd, pushd, popd, pwd, echo, printf, export, source, ., set, true, sleep, for, done, "
    "fi, test, [, mkdir, rm, cp, mv, touch, chmod, wc",
}
_KIND_BY_PROGRAM = {name: kind for kind, names in _PROGRAMS.items() for name in names.split(", ")}
_REMOTE = ("ssh", "docker", "podman", "kubectl")
_REMOTE_READ = lazy_regex(r"[^|;&]{1,300}? ((?:cat|nl|sed|head|tail) [^|;&]{1,500})")
_LOG_FILE = lazy_regex(r"\.(?:log|out|output)(?:\.\d+)?$")
_WANTS_OUTPUT = lazy_regex(
    r"(?<!\S)(?:-[a-z]{0,3}s[a-z]{0,3}|-r\w+|-W\S*|-bench\S*|-cover\S*|--(?:no-?capture|capture"
    r"|show-output|cov|durations|collect-only|log-cli|list)\S*)(?!\S)"
)
# Stack traces and diagnostics quote code, but are none.
_QUOTES_CODE = lazy_regex(r"\n(?:Traceback \(most| +at \S[^\n]{0,300}:\d+\)?\n|[ >]*\d+ [│|] )")
_CODE = r"[;{}]\n|\n[ \t]*(?:def|class|if|for|return|import|func|fn|let|const|self)\b"
# A pattern, the share of lines that must match it, and what the text then is.
_SHAPES = (
    (lazy_regex(r"\n *\d+(?:→|\t|[:|] )"), 0.7, ContentKind.FILE),
    (lazy_regex(r"\n[\w.@/-]*/[\w.@-]+(?=\n)"), 0.8, ContentKind.LISTING),
    (lazy_regex(r"\n\n#{1,4} \w[^\n]*\n\n"), 0.03, ContentKind.DOCUMENT),
    (lazy_regex(_CODE), 0.2, ContentKind.FILE),
)


def content_kind(action: Action) -> ContentKind:
    if action.command:
        return _of_script(action.command)
    return _VERBS.get(action.verb, ContentKind.ANSWER)


def sniff(content: ContentKind, body: str, exit_code: int | None) -> ContentKind:
    """Corrects the guess for a program or tool that could have printed anything."""
    if content not in (ContentKind.LOG, ContentKind.ANSWER):
        return content
    sample, end = "\n" + body[:4000], body[-2000:]
    if content is ContentKind.ANSWER:  # a report may quote a test run, but does not end with one
        is_run = verdict_of(end[-200:]) and "```" not in body
        return ContentKind.LOG if is_run or _is_repetitive(sample) else content
    if sample.count('\n{"') * 5 > sample.count("\n"):  # JSON lines end in a brace, as code does
        return content
    if exit_code or verdict_of(end) or _QUOTES_CODE.search(sample + end):
        return content
    if "\ndiff --git " in sample:
        return ContentKind.DIFF
    lines = sample.count("\n") - sample.count("\n\n")
    for shape, share, found in _SHAPES:
        if lines > 5 and len(shape.findall(sample)) > lines * share:
            return found
    return content


def _is_repetitive(sample: str) -> bool:
    lines = [line for line in sample.split("\n") if len(line) > 15]
    return len(lines) > 20 and len(set(map(template, lines))) < len(lines) // 4


def parts_of(script: str) -> list[tuple[ContentKind, Command]]:
    """The commands of a script that print something, each with what it prints."""
    found = ((_of_command(command), command) for command in _sources(commands(script)))
    return [(kind, command) for kind, command in found if kind]


def only_runs_tests(script: str) -> bool:
    """Whether one program made the output, and was not asked for more than a verdict."""
    return len(parts_of(script)) <= 1 and not _WANTS_OUTPUT.search(script)


@lru_cache(maxsize=64)
def _of_script(script: str) -> ContentKind:
    found, every = NOTHING, commands(script)
    for command in _sources(every):
        found |= _of_command(command)
    for command in every:  # `find | xargs grep` and `find -exec cat`
        for word in command.words[1:] if command.program in ("xargs", "find") else ():
            found |= _KIND_BY_PROGRAM.get(word, NOTHING) & (ContentKind.FILE | ContentKind.HITS)
    return found or ContentKind.LOG


def _sources(every: list[Command]) -> list[Command]:
    """The commands that start a pipeline; the rest only filter what these print."""
    piped = [False, *(command.piped for command in every)]
    return [command for command, fed in zip(every, piped, strict=False) if not fed]


def _of_command(command: Command) -> ContentKind:
    if command.outputs or not command.words:
        return NOTHING
    if command.program in _REMOTE and (read := _REMOTE_READ.fullmatch(" ".join(command.words))):
        return _of_command(Command(tuple(read[1].split()), (), command.piped)) or ContentKind.LOG
    operands = [word for word in command.words[1:] if not word.startswith("-")]
    if command.program == "git" and command.words[1:2] in (("-C",), ("-c",)):
        operands = operands[1:]
    names = (" ".join([command.program, *operands[:count]]) for count in (2, 1, 0))
    name = next((name for name in names if name in _KIND_BY_PROGRAM), "")
    found = _KIND_BY_PROGRAM.get(name, ContentKind.LOG)
    if found is ContentKind.LOG and "--help" in command.words:
        return ContentKind.DOCUMENT
    if name == "git show" and any(":" in word for word in operands):
        return ContentKind.FILE
    if found is ContentKind.FILE and (not operands or command.edits_in_place):
        return NOTHING
    if found is ContentKind.FILE and _LOG_FILE.search(operands[-1]):
        return ContentKind.LOG
    if found is ContentKind.HITS and {"-l", "-rl", "--files"} & set(command.words):
        return ContentKind.LISTING
    return found
