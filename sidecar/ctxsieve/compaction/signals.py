"""Which lines of a log report an error, which give its place and values, and which are alike."""

from collections import Counter
from collections.abc import Iterator, Mapping
from random import Random

from ctxsieve.text.patterns import lazy_regex

_ERROR = lazy_regex(
    r"(?<![\w/.-])(?<!^0 )(?<![^\w.:]0 )(?<!\bno )"
    r"(?:errors?|err!|fail(?:s|ed|ure|ures|ing)?|fatal|critical"
    r"|panic(?:ked)?|exception|traceback(?= \()|assertion|denied|refused|aborted|killed"
    r"|segmentation|not found|not ok|no such|cannot|could not|unable to|timed out"
    r"|severe|crash(?:ed)?|deadlock|core dumped|out of memory|not met|econn[a-z]+"
    r"|timeout (?:after|exceeded|expired|waiting|while)"
    r"|crashloopbackoff|imagepullbackoff|errimagepull|oomkilled|evicted|unhealthy|notready"
    r"|enospc|eacces|eperm|emfile|enomem|epipe|etimedout|eaddrinuse|no space left"
    r"|undefined reference|conflict)"
    r"(?![\w/-]|\.\w| 0$|['\"]?[:=] ?(?:(?:0|null|false|none)\b|\[\]|\"\"))"
    r"|\[err\]|sanitizer: |\b0 failed (?:to|with) |^e\d{4} \d\d:|\bjava\.[\w.]{1,80}error\b"
    r"|\b(?:exited|restarting) \([1-9]|http/[\d.]+\"? 5\d\d\b|\bstatus\w*\"?[:=] ?5\d\d\b|^ *x \w"
    r"|\berr\"?[:=] ?\"\w"
    r"|\w(?:error|exception)(?::|\)?$)|^e {2,}|: [ef]\d{3,4}\b|[✗✘✕×✖●❌]"
)
# Looking for these first spares the pattern nearly every line.
HINTS = (
    *("error", "err!", "fail", "fatal", "critical", "panic", "exception", "traceback", "assertion"),
    *("denied", "refused", "aborted", "killed", "segmentation", "not found", "not ok", "no such"),
    *("cannot", "could not", "unable to", "timed out", "undefined ref", "conflict", "\ne  "),
    *("severe", "crash", "deadlock", "core dumped", "out of memory", "not met", "econn"),
    *("timeout ", "[err]", "sanitizer: ", "\ne0", "\ne1"),
    *("backoff", "errimage", "evicted", "unhealthy", "notready", "enospc", "eacces", "eperm"),
    *(
        "emfile",
        "enomem",
        "epipe",
        "etimedout",
        "eaddrinuse",
        "no space",
        "exited (",
        "restarting (",
    ),
    *('" 5', "http/1.1 5", '":5', '": 5', "status=5", "\nx ", "\n  x ", 'err"', "err="),
    *(": e0", ": e1", ": f4", ": f8", *"✗✘✕×✖●❌"),
)
DETAIL = lazy_regex(
    r"\s*(?:[-+>→❯] |--> |File \"|at |_{3,} |(?:[Ee]xpected|[Rr]eceived|[Aa]ctual|left|right|got"
    r"|want|Caused by)\b|[\w./\\-]{1,200}\.\w{1,5}[:(][\d:,)]++(?! (?:warning|note|[CRW]\d)))"
)
_DESTRUCTIVE = lazy_regex(
    r"(?<![\w/.])(?<!\b0 )(?<!\b0 to )(?:destroy(?:ed|ing)?|delet(?:e|ed|ing)|dropp(?:ed|ing)"
    r"|(?:drop|truncate) (?:table|column|database|schema|index|constraint)|terminat(?:ed|ing)"
    r"|(?:be|been) (?:replaced|removed)|(?:forces|requires|may cause) replacement|would remove"
    r"|purged|pruned|forced update)(?![\w/(-]|\.\w|\"?[:=] ?(?:0|null|false)\b| /)"
    r"|^\s*(?:\+-|-\+|\[~\]) .* replace\b|^\[-\] "
)
_DESTRUCTIVE_HINTS = (
    *("destroy", "delet", "drop", "truncate ", "terminat", "replace", "remove", "purged", "pruned"),
    *("forced update", "\n[-] "),
)
_HEX = lazy_regex(r"\b[0-9a-f]{7,}\b")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_WIDTH, _NEAR = 2000, 60  # characters; a wider line is searched only near its hints
_SAMPLE, _ODD = 100, 30  # lines
BLOCK = 5000  # lines; a huge log is never copied whole


def template(text: str) -> str:
    """A line without its numbers and hashes, so that lines printed by one statement are equal."""
    return _HEX.sub("", text[:300]).translate(_NO_DIGITS)


def error_at(text: str) -> int | None:
    """Where in a line it speaks of an error."""
    lowered = text.lower()
    if len(text) <= _WIDTH:
        return found.start() if (found := _ERROR.search(lowered)) else None
    places = (_error_near(lowered, hint.strip("\n")) for hint in HINTS)
    return min((at for at in places if at >= 0), default=None)


def _error_near(lowered: str, hint: str) -> int:
    at = lowered.find(hint)
    while at >= 0:
        end = at + 2 * _NEAR
        found = _ERROR.search(lowered, max(at - _NEAR, 0), end)
        if found and (found.end() < end - 12 or end >= len(lowered)):  # else the window cut it
            return found.start()
        at = lowered.find(hint, at + _NEAR)
    return -1


def error_template(text: str) -> str:
    """The template of a line from its error on, which in a wide line may come late."""
    return template(text if len(text) <= 300 else text[max((error_at(text) or 0) - 100, 0) :])


def new_kinds_first(indices: list[int], texts: list[str] | Mapping[int, str]) -> list[int]:
    """The first error of every template, then the second of each, and so on."""
    turns: Counter[str] = Counter()
    ranked = []
    for index in indices:
        turns[kind := error_template(texts[index])] += 1
        ranked.append((turns[kind], index))
    return [index for _, index in sorted(ranked)]


def destructive(texts: list[str]) -> list[int]:
    """The lines that say that something is deleted, dropped or replaced."""
    hinted = lines_holding(texts, _DESTRUCTIVE_HINTS)
    return [index for index in hinted if _DESTRUCTIVE.search(texts[index][:_WIDTH].lower())]


def error_lines(texts: list[str]) -> list[int]:
    return [index for index in lines_holding(texts, HINTS) if error_at(texts[index]) is not None]


def sample_of(texts: list[str], count: int) -> list[str]:
    """Always the same sample, but not a fixed stride, which would fall in step with records."""
    return Random(0).sample(texts, count) if len(texts) > count else texts


def odd_lines(texts: list[str]) -> list[int]:
    """Lines without a word that nearly all others have: a 503 among 200s, one pod not Running."""
    if len(texts) < _SAMPLE:
        return []
    sample = sample_of(texts, _SAMPLE)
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
    for first in range(0, len(texts), BLOCK):
        yield first, "\n".join(["", *texts[first : first + BLOCK], ""])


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
