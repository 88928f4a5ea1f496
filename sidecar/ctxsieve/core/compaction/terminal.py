"""Output as a terminal would have shown it: no colours, and no overwritten progress."""

import re

from ctxsieve.core.compaction.draft import Draft

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|\(B)")
_SPELLED = re.compile(r"\^\[\[[\d;]{0,20}m")  # how `gh` prints the colours in a log


def plain(text: str) -> str:
    """Keeps the number of lines, so that they can still be recalled by number."""
    if "\x1b" in text:
        text = _ESCAPE.sub("", text)
    if "^[[" in text:
        text = _SPELLED.sub("", text)
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if "\r" in text:
        text = "\n".join(line.rstrip("\r ").rpartition("\r")[2] for line in text.split("\n"))
    return text


def clean(draft: Draft) -> None:
    shown = plain(draft.body)
    if len(shown) < len(draft.body) - draft.body.count("\r\n"):
        draft.cuts.append("terminal codes")
    draft.body = shown
