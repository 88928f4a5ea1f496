"""Part of a text, by line range or by pattern."""

import re2

from ctxsieve.errors import InputError
from ctxsieve.text.encoding import to_bytes

_AROUND = 2  # lines


def excerpt(text: str, start: int | None, end: int | None, pattern: str | None) -> str:
    if start is None and end is None and not pattern:
        return text
    lines = text.removesuffix("\n").split("\n")
    first, last = (start or 1) - 1, min(end or len(lines), len(lines))
    if first >= last:
        raise InputError(f"the range holds none of the text's {len(lines)} lines")
    if not pattern:
        return "\n".join(lines[first:last])
    options = re2.Options()
    options.log_errors = False
    try:
        search = re2.compile(to_bytes(pattern), options).search
    except re2.error:
        search = re2.compile(re2.escape(to_bytes(pattern)), options).search  # such as `f(`
    hits = (index for index in range(first, last) if search(to_bytes(lines[index])))
    near = {index for hit in hits for index in range(hit - _AROUND, hit + _AROUND + 1)}
    shown: list[str] = []
    for index in sorted(index for index in near if first <= index < last):
        if shown and index - 1 not in near:
            shown.append("--")
        shown.append(f"{index + 1}:{lines[index]}")
    return "\n".join(shown) or f"None of the {last - first} lines matches."
