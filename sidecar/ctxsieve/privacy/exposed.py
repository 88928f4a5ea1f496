"""A placeholder ends a word, and so can expose a secret that was glued to the one it replaced."""

from bisect import bisect_right
from collections.abc import Callable, Sequence

from ctxsieve.privacy.placeholders import LOCAL_PATH, Finding, Span
from ctxsieve.text.patterns import lazy_regex

_NEAR = 500  # characters
# Aliases abound, and only one that stands in a credential's place can change a verdict.
_CREDENTIAL = lazy_regex(r"(?i)(?:auth|bearer|token|secret|pass|key)\S*+\s*+\S*\Z")


def exposed(
    redacted: str, findings: Sequence[Finding], find: Callable[[str], list[Span]]
) -> list[Span]:
    """What `find` still sees in the redacted text, as spans of the original."""
    ends, shifts, near = [0], [0], []
    for finding in findings:
        start = finding.start - shifts[-1]
        ends.append(start + len(finding.placeholder))
        shifts.append(finding.end - ends[-1])
        if finding.kind != LOCAL_PATH or _follows_credential(redacted, start):
            near.append(slice(max(0, start - _NEAR), ends[-1] + _NEAR))
    # A long text with few findings is read again only if something shows near one of them.
    is_sparse = len(near) * 4 * _NEAR < len(redacted)
    if not near or (is_sparse and not any(find(redacted[stretch]) for stretch in near)):
        return []

    def original(place: int) -> int:
        return place + shifts[bisect_right(ends, place) - 1]

    return [s._replace(start=original(s.start), end=original(s.end)) for s in find(redacted)]


def _follows_credential(text: str, at: int) -> bool:
    line = text[max(0, at - 80) : at].rpartition("\n")[2]
    return len(line) > 3 and _CREDENTIAL.search(line) is not None
