"""What stays of an old call and its result: enough to know what happened and where to look."""

import re
from collections.abc import Iterable

from ctxsieve.actions import Action, Verb, arguments_of
from ctxsieve.compaction.envelope import unwrap
from ctxsieve.compaction.failed_tests import failed_tests
from ctxsieve.compaction.kinds import ContentKind, content_kind
from ctxsieve.compaction.outcome import TIMED_OUT, outcome_of
from ctxsieve.compaction.tracebacks import is_library
from ctxsieve.reading import OLD_TEXT, named_strings
from ctxsieve.text.figures import counted
from ctxsieve.text.markers import markers_in
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Part

SHORT_RESULT = 160  # characters; a result this short is quoted whole
DONE = "done"
_CONFIRMED = lazy_regex(r"\b(?:[Ss]uccess|has been (?:updated|edited)|[Uu]pdated (?:task|the))")
_DEEP_FOLDER = lazy_regex(r"(?<=^cd )(?:/[^\s/]+)+(?=/[^\s/]+ &&)")
_SCRIPT_START = lazy_regex(r"^(?:const \w+ ?= ?)?await tools\.")
_CODE_SPAN = lazy_regex(r'(?<=[`"])(?=\S{0,80}?(?:[a-z][A-Z]|\w[_.]\w))[\w./-]{4,80}+(?=[`"(])')
_PROSE, _GLIMPSE = 160, 70
_SENTENCES = lazy_regex(r".*\D[.!?](?= )")
_LABEL = lazy_regex(r"^[A-Z]{4,}: ")
_ADDRESS = lazy_regex(r"://\S*+")
_HEREDOC_WRITE = lazy_regex(r"cat [^\n]{0,200}<<")
_SCANNED = 200_000
_MOST_NAMES, _MOST_FILES, _MOST_ERRORS = 40, 20, 4
_DEFINITION = lazy_regex(
    r"^[ \t]*+(?:[\w./-]++[:-](?=\d))?(?:\d++[\t→:| -])?[ \t+]*+"
    r"(?:(?:export|default|pub(?:\(\w+\))?|async|static|public|private|protected|abstract) )*+"
    r"(?:def|class|function\*?|func(?: \([^)\n]*\))?|fn|struct|enum|trait|interface|type|impl"
    r"|module|#define|(?<=export )const) (\w{3,})",
    re.M,
)
_PATH = lazy_regex(r"(?<![\w./@-])(?:[\w.@-]*+/)*+[\w-]++(?:\.[\w-]++)*\.[a-z]{1,4}\b(?![(.])")


def result_digest(action: Action, text: str, failed: bool) -> str:
    envelope = unwrap(text)
    body = envelope.body.strip()
    outcome = outcome_of(action, text, failed)
    routine = action.verb in (Verb.EDIT, Verb.WRITE, Verb.PLAN)
    if routine and not outcome.failed and _CONFIRMED.search(body[:400]):
        return DONE
    facts = ["failed"] if outcome.failed and not outcome.is_test else []
    if envelope.running:
        facts.append(f"still running as {envelope.running}")
    if len(body) <= SHORT_RESULT:
        return "; ".join([*facts, _one_line(body, SHORT_RESULT) or "no output"])
    if outcome.summary or routine:
        facts.append(_one_line(outcome.summary or body, SHORT_RESULT))
    failures = _failures(body) if outcome.is_test and outcome.failed else []
    facts += failures
    names = "" if failures else _first(_DEFINITION.findall(body[:_SCANNED]), _MOST_NAMES)
    files = "" if action.reads else _first(_files(body[:_SCANNED], action), _MOST_FILES)
    found = [f"{verb} {what}" for verb, what in (("defines", names), ("names", files)) if what]
    # A file says what it is at its start, and a program how it went at its end.
    last = body.rpartition("\n")[2].strip()
    is_log = ContentKind.LOG in content_kind(action) and not outcome.is_test
    if action.reads and not (facts or found):
        found = [f"begins {_one_line(body, _GLIMPSE)}"]
    elif not (facts or found) or (is_log and outcome.summary not in (last[:200], TIMED_OUT)):
        found.append(f"ends {_one_line(last, _GLIMPSE)}")
    return "; ".join([*facts, counted(body.count("\n") + 1, "line"), *found])


def call_digest(call: Part, action: Action) -> str:
    """Says what the call did, in words that cannot be taken for arguments to imitate."""
    if action.verb in (Verb.EDIT, Verb.WRITE) and action.writes:
        did = "wrote" if action.verb is Verb.WRITE else "edited"
        names = _first(_DEFINITION.findall(_arguments_text(call)), _MOST_NAMES)
        what = names or _first_change(call)
        return f"{did} {', '.join(action.writes)}" + (f" ({what})" if what else "")
    if action.verb is Verb.READ and action.reads:
        return f"read {action.reads[0]}"
    if action.verb is Verb.SHELL and action.writes and _HEREDOC_WRITE.match(action.command):
        return f"wrote {', '.join(action.writes)} from the shell"
    if action.verb is Verb.SHELL and action.command:
        return f"ran {_one_line(_DEEP_FOLDER.sub('…', _SCRIPT_START.sub('', action.command)), 160)}"
    named = (f"{name}: {text}" if name else text for name, text in named_strings(call))
    return f"{call.tool} {_one_line(', '.join(named), 160)}".rstrip()


def prose_digest(text: str) -> str:
    """Its opening, unless all it does is announce the call."""
    line = _one_line(_LABEL.sub("", text), _PROSE)
    if line.endswith("…") and (whole := _SENTENCES.match(line)):
        return f"{whole[0]} …"
    return "" if line.endswith(":") else line


def answer_digest(text: str) -> str:
    """The user may reply to how an answer ends, and come back to the names in it."""
    if len(text) <= 3 * _PROSE:
        return _one_line(text, 4 * _PROSE)
    ending = _one_line(text[-_PROSE:].partition(" ")[2], 2 * _PROSE)
    ends = f"{_one_line(text, _PROSE).removesuffix(' …')} … {ending}"
    names = [name for name in _CODE_SPAN.findall(text[:_SCANNED]) if name not in ends]
    return f"{ends} (also names {_first(names, _MOST_FILES)})" if names else ends


def _first_change(call: Part) -> str:
    """The first line that an edit adds, or else the first that it removes."""
    old: list[str] = []
    new: list[str] = []
    for name, text in named_strings(call):
        if OLD_TEXT.fullmatch(name):
            old += text.splitlines()
        elif name.startswith("new"):
            new += text.splitlines()
    for said, lines, others in (("now", new, set(old)), ("without", old, set(new))):
        if changed := next((line for line in lines if line.strip() and line not in others), ""):
            return f"{said} `{_one_line(changed, _GLIMPSE)}`"
    return ""


def _failures(output: str) -> list[str]:
    """Each distinct error, with the tests that it failed."""
    tests: dict[str, list[str]] = {}
    for name, error in failed_tests(output[-5 * _SCANNED :]).items():
        tests.setdefault(_one_line(error, 120), []).append(_one_line(name, 100))
    said = [
        f"{_first(names, 3)}: {error}" if error else f"{_first(names, 3)} failed"
        for error, names in tests.items()
    ]
    more = [counted(len(said) - _MOST_ERRORS, "more error")] if said[_MOST_ERRORS:] else []
    return said[:_MOST_ERRORS] + more


def _arguments_text(call: Part) -> str:
    return "\n".join(str(value) for value in arguments_of(call.text).values())


def _files(body: str, action: Action) -> Iterable[str]:
    for marker in markers_in(body):
        body = body.replace(marker, "")
    is_run = ContentKind.LOG in content_kind(action)  # its tracebacks pass through libraries
    paths = (
        path
        for path in _PATH.findall(_ADDRESS.sub("", body))
        if ("/" in path or action.verb is Verb.SEARCH) and not (is_run and is_library(f"/{path}"))
    )
    return (path.rpartition("/")[2] for path in paths)


def _first(names: Iterable[str], most: int) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + more


def _one_line(text: str, limit: int) -> str:
    lines = (" ".join(line.split()) for line in text[: limit * 4].splitlines())
    line = " ¶ ".join(filter(None, lines))
    if len(line) <= limit and len(text) <= limit * 4:
        return line
    # At a space, so that no placeholder is cut in half.
    return (line[: limit + 1].rpartition(" ")[0] or line[:limit].partition("__")[0]) + " …"
