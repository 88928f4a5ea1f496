"""Whether a command takes a value as a credential, or would pass it on as a message."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from ctxsieve.shell import Command, programs
from ctxsieve.shell.command import program_name
from ctxsieve.text.patterns import lazy_regex

_PUBLISHERS = ("git", "gh", "glab", "hub", "hg", "jj", "svn", "tea")
_TAKE_MESSAGES = ("ed", "ex", "logger", "mail", "mutt", "sendmail", "vi", "vim", "wall")
# With these, a publisher logs in or looks something up.
_PRIVATE_VERBS = frozenset(
    "auth clone config credential fetch grep log ls-remote pull remote secret".split()  # noqa: SIM905
)
_MESSAGE = r"body|caption|comment|content|description|message|msg|notes?|subject|summary|text|title"
_MESSAGE_OPTION = lazy_regex(rf"-a?m|--?(?:\w+-)?(?:{_MESSAGE})", re.I)
_IN_MESSAGE = lazy_regex(rf"""\b(?:{_MESSAGE})\\?["']?\s*[:=]\s*\\?["']?[^"'&]*$""", re.I)
_NAMED = lazy_regex(
    r"(?:(?:auth|token|key|secret|pass|pwd|credential|cookie)[\w-]*\\?[\"']?\s*[:=]\s*(?:\w+ )?"
    r"|\b(?:bearer|basic) |(?:password|identified by) ['\"]|(?:^|\s)--?\w[\w-]* ?)\\?[\"']?\S*$",
    re.I,
)
# These write to a file that is usually committed.
_SETS_SHARED_FILE = lazy_regex(
    r"(?:p?npm|bun(?: pm)?) pkg set |git config (?:\S+ )*?(?:-f|--file)\b"
)
_IN_ADDRESS = lazy_regex(r"\w+://\S*|\w+@\S*:\S*")
_RUNS_MORE = lazy_regex(
    r"\b(?:git|gh|glab)\W{1,4}(?:commit|tag|pr|issue|mr)\b|\s>>?\s*[\w./~-]+\s*$|\| *tee\b"
)


def takes_as_credential(token: str, command: Command, fed: list[str]) -> bool:
    places = [(before, word) for before, word in pairwise(("", *command.words)) if token in word]
    if command.program in _TAKE_MESSAGES or _SETS_SHARED_FILE.match(" ".join(command.words)):
        return False
    # It may stand behind a runner, as in `docker exec app git tag`.
    starts = (at for at, word in enumerate(command.words[:-1]) if program_name(word) in _PUBLISHERS)
    if (start := next(starts, None)) is not None:
        verb = next(iter(programs.operands(replace(command, words=command.words[start:]))), "")
        if verb in ("grep", "log") and command.outputs:
            return False
        if verb not in _PRIVATE_VERBS and (fed or not all(_logs_in(verb, *it) for it in places)):
            return False
    has_message = fed and any(map(_MESSAGE_OPTION.fullmatch, command.words)) and command.substituted
    if has_message or any(_MESSAGE_OPTION.fullmatch(before) for before, _ in places):
        return False
    texts = [*(word for _, word in places if "$(" not in word or not fed), *fed]
    return all(_is_credential(token, text) for text in texts)


def code_publishes(token: str, code: str, *, writes_files: bool) -> bool:
    """In code that writes files, `content = ...` is their text, and no message."""
    return bool(_RUNS_MORE.search(code)) or (not writes_files and _is_message(token, code))


def _logs_in(verb: str, before: str, word: str) -> bool:
    if verb in ("push", "submodule") and _IN_ADDRESS.fullmatch(word):
        return True
    is_header = before in ("-c", "-H", "--header") and re.match(
        r"http\.|credential\.|auth", word, re.I
    )
    return bool(is_header) or any(re.match("--(?:password|token)", it) for it in (before, word))


def _is_credential(token: str, text: str) -> bool:
    """It stands alone, in an address or under a name, and not in a sentence."""
    if _is_message(token, text) or _RUNS_MORE.search(text):
        return False
    for before, after in _around(token, text):
        piece = re.split(r"\s", before)[-1] + re.split(r"\s", after)[0]
        is_alone = not re.search(r"\S\s", before) and not re.search(r"\s\S", after)
        is_entry = re.fullmatch(r"""\s*-?\s*["']?[\w.-]+["']?\s*[:=]\s*["']?""", before)
        if not (is_alone or is_entry or re.search(r"=|://|@", piece) or _NAMED.search(before)):
            return False
    return True


def _is_message(token: str, text: str) -> bool:
    return any(_IN_MESSAGE.search(before) for before, _ in _around(token, text))


def _around(token: str, text: str) -> Iterator[tuple[str, str]]:
    """What stands before and after each use of the token, in its line."""
    for before, after in pairwise(text.split(token)):
        yield before.rpartition("\n")[2][-300:], after.partition("\n")[0][:300]
