"""Output as a terminal would have shown it: no colours, and no overwritten progress."""

from ctxsieve.compaction.draft import Draft
from ctxsieve.compaction.kinds import ContentKind
from ctxsieve.text.patterns import lazy_regex

_ESCAPE = lazy_regex(r"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|\(B)")
_PROGRESS = lazy_regex(r"\d ?%|\d/\d|\d:\d\d:\d\d |--:--|[⠀-⣿]|\A[\s|/\\-]*\Z")
_SPELLED = lazy_regex(r"\^\[\[[\d;]{0,20}m")  # how `gh` prints the colours in a log


def plain(text: str) -> str:
    """Keeps the number of lines, so that they can still be recalled by number."""
    text = _uncoloured(text).replace("\r\n", "\n")
    if "\r" in text:
        text = "\n".join(_settled(line) if "\r" in line else line for line in text.split("\n"))
    return text


def clean(draft: Draft) -> None:
    # In a diff or a search hit, a carriage return is the file's own.
    quotes_files = draft.content & (ContentKind.DIFF | ContentKind.HITS)
    shown = _uncoloured(draft.body) if quotes_files else plain(draft.body)
    line_ends = 0 if quotes_files else draft.body.count("\r\n")
    if len(shown) < len(draft.body) - line_ends:
        draft.cuts.append("terminal codes")
    draft.body = shown


def _settled(line: str) -> str:
    """Only progress is dropped: a carriage return may also be an old-fashioned line end."""
    *earlier, last = line.rstrip("\r ").split("\r")
    return "\r".join([*(text for text in earlier if not _PROGRESS.search(text)), last])


def _uncoloured(text: str) -> str:
    return _SPELLED.sub("", _ESCAPE.sub("", text))
