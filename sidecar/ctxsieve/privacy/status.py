"""The parts of a result that say how a command ended, and nothing of what it read."""

import re

from ctxsieve.text.patterns import lazy_regex

_STATUS = (
    r"(?:\[?(?:Error: )?(?:The command|Command|Process)? ?(?:(?:completed|finished|failed) with )?"
    r"(?:exit(?:ed with)?|return)[ _]?(?:code|status)?[:=]? ?-?\d{1,4}\.?\]?"
    r"|<returncode>-?\d{1,4}</returncode>|</?(?:output|stdout|stderr)>|(?:Output|stdout|stderr):"
    r"|Chunk ID: [0-9a-f]{1,12}|Wall time:? [\d.]+ seconds|Original token count: \d+"
    r"|Script (?:completed|failed)|Process running with session ID \d+|Process Group PGID: \d+"
    r"|(?:Error|Signal|Stderr|Background PIDs): \((?:none|empty)\))"
)
_HEAD = lazy_regex(rf"(?:{_STATUS}\r?\n)*+", re.I)
_TAIL = lazy_regex(rf"(?:(?:\r?\n)++{_STATUS}|</output>)++\s*+\Z", re.I)
# That a file is missing gives nothing away, and the agent needs to know it.
_SAYS_NOTHING = lazy_regex(
    rf"{_STATUS}|\(?no (?:output|matches found|files found)\)?\.?|\(\w+ completed with no output\)"
    r"|.*(?:No such file|File does not exist|File not found|ENOENT).*"
    r"|\w+: .*: (?:Is a directory|Permission denied)|",
    re.I,
)
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_STREAM = lazy_regex(rf'"(?:output|stdout|stderr)"\s*:\s*({_STRING})')
_BOOKKEEPING = lazy_regex(
    r'(?:[{},\s]|"metadata"\s*:|"chunk_id"\s*:\s*"[0-9a-f]{1,12}"|"(?:exit_?code|return_?code|status'
    r'|success|timed_out|session_id|duration\w*|wall_time\w*|original_token_count)"\s*:\s*[-\w.]{1,24})*+',
    re.I,
)
_REACH = 600  # characters from either end


def says_nothing(text: str) -> bool:
    lines = (line for start, end in output_of(text) for line in _lines(text, start, end))
    return len(text) < _REACH and all(map(_SAYS_NOTHING.fullmatch, lines))


def output_of(text: str) -> list[tuple[int, int]]:
    """Where the result holds what was printed. All else is an exit code, or the like."""
    head = _HEAD.match(text, 0, _REACH)
    start = head.end() if head else 0
    tail = _TAIL.search(text, max(start, len(text) - _REACH))
    end = tail.start() if tail else len(text)
    streams = list(_STREAM.finditer(text, start, end)) if text.startswith("{", start) else []
    if streams and _BOOKKEEPING.fullmatch(_STREAM.sub("", text[start:end])):
        return [(it.start(1) + 1, it.end(1) - 1) for it in streams if it[1] != '""']
    return [(start, end)] if start < end else []


def _lines(text: str, start: int, end: int) -> list[str]:
    is_escaped = text[start - 1 : start] == '"'
    return text[start:end].split("\\n") if is_escaped else text[start:end].splitlines()
