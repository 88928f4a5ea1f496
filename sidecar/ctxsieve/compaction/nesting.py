"""Whose line it is: in YAML or other indented output, a match alone does not say."""

import re

from ctxsieve.text.patterns import lazy_regex

_NAME = lazy_regex(r"[\s-]*\"?(?:name|id|key|title|address)\"?\s*[:=]", re.I)
_MEMBER = lazy_regex(r"\s+(?:- )?\"?[\w./-]{1,100}\"?: ")
_REACH = 400  # lines
_MOST = 3  # names


def is_member(text: str) -> bool:
    return bool(_MEMBER.match(text))


def owners(texts: list[str], index: int) -> list[int]:
    """The lines that name the items in which a line stands, the outermost first."""
    found: list[int] = []
    depth, name = _indent(texts[index]) if is_member(texts[index]) else 0, None
    for above in range(index - 1, max(index - _REACH, -1), -1):
        if not depth:
            break
        text = texts[above]
        if _NAME.match(text):
            name = above  # the first name in an item is its own
        if text.strip() and _indent(text) < depth:
            depth = _indent(text)
            if not depth or text.lstrip().startswith(("- ", "{")):
                found.append(above if name is None else name)
                name = None
    return found[::-1][:_MOST]


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())
