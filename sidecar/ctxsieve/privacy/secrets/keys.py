"""Private keys, whole or cut off, under whatever stands before and after each of their lines."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ctxsieve.privacy.secrets.base import BLANK, QUOTE, Match, Range, Recognizer, Secret
from ctxsieve.privacy.secrets.values import is_random, is_wordy
from ctxsieve.text.patterns import lazy_regex

_LONGEST = 32_768  # how far before an END line a key may begin
_GAP = 400  # the most that may stand between two lines of a key: prefixes, or armour headers

_LABEL = r"[A-Z0-9 ]{0,24}(?:PRIVATE KEY(?: BLOCK)?|SECRET KEY BLOCK)|OpenVPN Static key V1"
# How the body begins in PKCS#1, PKCS#8 (RSA, EC, Ed25519 and X25519), SEC 1 and OpenSSH.
_OPENINGS = (
    r"MI[IG][[:alnum:]+/]{3}IBAAK[BC]|MII[[:alnum:]+/]{3}IBADANBgkqhkiG9w0BAQEFAAS"
    r"|MI[GH][[:alnum:]+/]AgEAMB[AM]GByqGSM49|MC4CAQAwBQYDK2V[uw]BCIEI|MH[cQ]CAQEEI|MIGkAgEBBD"
    r"|b3BlbnNzaC1rZXktdjEA{4}"
)
# An escape is matched first so that its letter is not taken for part of the line after it.
_RUN = lazy_regex(r"\\++(?:[bfnrt]|u[0-9a-fA-F]{4})|((?:[A-Za-z0-9+/]|\\++/)++={0,2})")
_BREAK = lazy_regex(r"\n|\\++n")
_LINE_END = lazy_regex(
    r"""\.{3}|(?:[ \t\r"'`,;+.$]|\^M|\\++[rt"']|\\(?=\s))*+(?:\n|\\++n|\Z|[)\]}]|-{4}|<br|&#|…)"""
)
_LAST_GAP = lazy_regex(r"(?!(?s:.*)__SIEVE_)(?:\W|\\r)*?(?:\n|\\n).*")
_END = lazy_regex(r"-{4,5} ?END |Private-MAC")


def _is_body(text: str, run: re.Match[str]) -> bool:
    """A full line of a key, and not a long path in the prefix before it."""
    line = run[1] or ""
    if len(line) < 32 or text.startswith("_", run.end()):
        return False
    return "AAAA" in line or not (is_wordy(line) or len(set(line)) < 8)


def _body_from(text: str, at: int) -> list[Range]:
    lines: list[Range] = []
    position = at
    while (run := _RUN.search(text, position, at + _GAP)) and position < at + _GAP:
        run = _RUN.match(text, run.start()) or run  # the whole run, should it pass the limit
        position = run.end()
        if run[1] in ("BEGIN", "END") and text.endswith(("---", "--- "), 0, run.start()):
            break
        if _is_body(text, run):
            gap = text[at : run.start()]
            if _END.search(gap) or len(_BREAK.findall(gap)) > (2 if lines else 6):
                break
            if "DEK-Info" not in _BREAK.split(gap)[-1]:
                lines.append(run.span())
                at = position
    return lines + _short_lines(text, at, bool(lines))


def _short_lines(text: str, at: int, after_body: bool) -> list[Range]:
    """The last line of a key is short, as is a line that was clipped."""
    closing = _END.search(text, at, at + _GAP)
    closed = closing and after_body and len(_BREAK.findall(text, at, closing.start())) <= 4
    found = []
    for run in _RUN.finditer(text, at, closing.start() if closing and closed else at + _GAP):
        line = run[1]
        if line == "BEGIN":
            break
        if not line or line in ("+", "quot", "amp"):
            continue
        if not closed and len(_BREAK.findall(text, at, run.start())) > 1:
            break
        if _LINE_END.match(text, run.end(), at + 2 * _GAP):
            if closed:
                is_prefix = line.isdigit() and (len(line) % 4 or text[run.end()] in " \t")
                if not is_prefix:
                    found.append(run.span())
            elif (after_body and line.endswith("=")) or (len(line) >= 12 and is_random(line, 12)):
                return [run.span()]
    return found


def _body_before(text: str, floor: int, end: int) -> list[Range]:
    lines: list[Range] = []
    for run in _RUN.finditer(text, max(floor, end - _LONGEST), end):
        if _is_body(text, run):
            gap = text[lines[-1][1] : run.start()] if lines else ""
            if len(gap) > _GAP or len(_BREAK.findall(gap)) > 2 or "----" in gap:
                lines.clear()
            lines.append(run.span())
    if not lines or end - lines[-1][1] > _GAP or len(_BREAK.findall(text, lines[-1][1], end)) > 4:
        start = max(floor, end - _GAP)  # all that is left may be the short last line
        padded = [run.span() for run in _RUN.finditer(text, start, end) if _is_padded(run[1])]
        return [span for span in padded[-1:] if _LAST_GAP.fullmatch(text, span[1], end)]
    return lines + _short_lines(text, lines[-1][1], True)


def _is_padded(line: str | None) -> bool:
    return line is not None and line.endswith("=") and is_random(line, 8)


def _secrets(text: str, lines: list[Range]) -> Iterator[Secret]:
    """One secret if only line feeds part the lines. Otherwise one each, which leaves the prefixes
    and escapes out of what is later restored into a file."""
    if len(lines) > 1 and all(text[start] == "+" for start, _ in lines[1:]):  # added in a diff
        lines = [(start + 1 if text[start] == "+" else start, end) for start, end in lines]
    if lines and all(text[a[1] : b[0]] == "\n" for a, b in pairwise(lines)):
        lines = [(lines[0][0], lines[-1][1])]
    return (Secret(start, end, "private-key") for start, end in lines)


def _read_keys(text: str, matches: Iterator[Match]) -> Iterator[Secret]:
    done = 0
    for match in matches:
        start, end = match.span()
        if start < done:
            continue
        mark = text[start:end]
        if "END " in mark:
            lines = _body_before(text, done, start)
        elif " " in mark:
            lines = _body_from(text, end)
        else:
            lines = _body_from(text, start - 1 if text.endswith("\n+", 0, start) else start)
        yield from _secrets(text, lines)
        done = max(end, lines[-1][1]) if lines else end


_JWK_PART = lazy_regex(r"""["'](?:d|p|q|dp|dq|qi|k)\\*+["']: ?\\*+["']([\w+/=-]{20,}+)""")


def _read_web_keys(text: str, matches: Iterator[Match]) -> Iterator[Secret]:
    if "kty" in text:
        for part in _JWK_PART.finditer(text, next(matches).span()[0]):
            yield Secret(*part.span(1), "private-key")


RECOGNIZERS = (
    Recognizer(
        rf"-{{4}} ?(?:BEGIN|END) (?:{_LABEL}) ?-{{4,5}}|Private-Lines: \d+|{_OPENINGS}", _read_keys
    ),
    Recognizer(rf"[\"'](?:d|p|q|dp|dq|qi|k){QUOTE}:{BLANK}?{QUOTE}[\w+/=-]{{20}}", _read_web_keys),
)
