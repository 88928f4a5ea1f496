"""Which lines of a log report an error, which give its place and values, and which are alike."""

import re
from collections import Counter
from collections.abc import Iterator
from random import Random

_ERROR = re.compile(
    r"(?<![\w/.-])(?<!^0 )(?<![^\w.:]0 )(?<!\bno )"
    r"(?:errors?|err!|fail(?:s|ed|ure|ures|ing)?|fatal|critical"
    r"|panic(?:ked)?|exception|traceback(?= \()|assertion|denied|refused|aborted|killed"
    r"|segmentation|not found|not ok|no such|cannot|could not|unable to|timed out"
    r"|severe|crash(?:ed)?|deadlock|core dumped|out of memory|not met|econn[a-z]+"
    r"|timeout (?:after|exceeded|expired|waiting|while)"
    r"|undefined reference|conflict)(?![\w/-]|\.\w| 0$|['\"]?[:=] ?(?:0|null|false|none)\b)"
    r"|\[err\]|sanitizer: |\b0 failed (?:to|with) |^e\d{4} \d\d:|\bjava\.[\w.]{1,80}error\b"
    r"|\w(?:error|exception)(?::|\)?$)|^e {2,}|: [ef]\d{3,4}\b|[✗✘✕×✖●❌]"
)
# Looking for these first spares the pattern nearly every line.
HINTS = (
    *("error", "err!", "fail", "fatal", "critical", "panic", "exception", "traceback", "assertion"),
    *("denied", "refused", "aborted", "killed", "segmentation", "not found", "not ok", "no such"),
    *("cannot", "could not", "unable to", "timed out", "undefined ref", "conflict", "\ne  "),
    *("severe", "crash", "deadlock", "core dumped", "out of memory", "not met", "econn"),
    *("timeout ", "[err]", "sanitizer: ", "\ne0", "\ne1"),
    *(": e0", ": e1", ": f4", ": f8", *"✗✘✕×✖●❌"),
)
DETAIL = re.compile(
    r"\s*(?:[-+>→❯] |--> |File \"|at |_{3,} |(?:[Ee]xpected|[Rr]eceived|[Aa]ctual|left|right|got"
    r"|want|Caused by)\b|[\w./\\-]{1,200}\.\w{1,5}[:(][\d:,)]++(?! (?:warning|note|[CRW]\d)))"
)
_HEX = re.compile(r"\b[0-9a-f]{7,}\b")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_WIDTH = 2000  # characters of a line that are looked at
_SAMPLE, _ODD = 100, 30  # lines
_BLOCK = 5000  # lines; a huge log is never copied whole


def template(text: str) -> str:
    """A line without its numbers and hashes, so that lines printed by one statement are equal."""
    return _HEX.sub("", text[:300]).translate(_NO_DIGITS)


def error_at(text: str) -> int | None:
    """Where in a line it speaks of an error."""
    found = _ERROR.search(text[:_WIDTH].lower())
    return found.start() if found else None


def error_lines(texts: list[str]) -> list[int]:
    return [index for index in lines_holding(texts, HINTS) if error_at(texts[index]) is not None]


def odd_lines(texts: list[str]) -> list[int]:
    """Lines without a word that nearly all others have: a 503 among 200s, one pod not Running."""
    if len(texts) < _SAMPLE:
        return []
    sample = Random(0).sample(texts, _SAMPLE)  # a fixed stride would fall in step with records
    spread = Counter(word for text in sample for word in set(text[:_WIDTH].split()))
    usual = frozenset(word for word, count in spread.items() if count >= len(sample) * 0.9)
    turns: Counter[frozenset[str]] = Counter()
    found: list[tuple[int, int]] = []
    for index, text in enumerate(texts if usual else ()):
        if (lacking := usual.difference(text[:_WIDTH].split())) and text.strip():
            turns[lacking] += 1
            found.append((turns[lacking], index))
    return [index for _, index in sorted(found)[:_ODD]]


def blocks(texts: list[str]) -> Iterator[tuple[int, str]]:
    """Runs of lines with a break before and after each, and the index of their first line."""
    for first in range(0, len(texts), _BLOCK):
        yield first, "\n".join(["", *texts[first : first + _BLOCK], ""])


def lines_holding(texts: list[str], needles: tuple[str, ...], each: int = -1) -> list[int]:
    """The lines that hold any of these lower-case strings: all, or the first `each` for each."""
    indices, left = [], dict.fromkeys(needles, each)
    for first, block in blocks(texts):
        lowered = block.lower()
        ends: set[int] = set()
        for needle in left:
            position = lowered.find(needle)
            while position >= 0 and left[needle]:
                left[needle] -= 1
                ends.add(end := lowered.find("\n", position + 1))
                position = lowered.find(needle, end)
        index, previous = first - 1, 0
        for end in sorted(ends):
            index += lowered.count("\n", previous, end)
            indices.append(index)
            previous = end
    return indices
