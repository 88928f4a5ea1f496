"""Output that names the file it quotes: grep's lines, and diffs.

The name is enough to withhold it, so this also covers short lines and files that are not indexed.
"""

import re
from collections.abc import Callable, Iterator

from ctxsieve.core.privacy.placeholders import PRIVATE_FILE, Span

# In the view below, \r\n stands for an escaped line break.
_NAMED = re.compile(r"\n((?:[A-Za-z]:(?=[\\/]))?[^\s:\"(),=]{1,300}+):")
_QUOTED = r"(?:[^\"\\\r\n]|\\.)"
_DIFF = re.compile(
    r"\n--- (?:a/)?([^\t\r\n]+).*\n\+\+\+ (?:b/)?([^\t\r\n]+).*\n(?=@@)",
)
_HUNKS = r"(?:(?!--- .*\n\+\+\+ )[-+ @\\]{0}*+(?:\r?\n)?)++"


def find_listed(text: str, private: Callable[[str], str | None]) -> Iterator[Span]:
    """`private` gives the name of the private file at a path, or None."""
    view = "\n" + text
    if "\\n" in view:
        view = view.replace("\\n", "\r\n").replace('put":"', 'put"\r\n').replace('t": "', 't":\r\n')

    def character(at: int) -> str:
        """Inside a JSON string, a line also ends at the closing quote."""
        return _QUOTED if at > 1 and text[at - 2] != "\n" else r"[^\r\n]"

    for path in set(_NAMED.findall(view)):
        if ("." in path or "/" in path or "\\" in path) and (source := private(path)):
            prefix = rf"\n{re.escape(path)}(?::\d+:|-\d+-|:(?:\r?\n(?=  Line ))?)"
            for found in re.finditer(prefix, view):
                line = character(found.start() + 1)
                body = re.compile(rf"{line}++(?:\r?\n  Line {line}++)*+").match(view, found.end())
                if body and not body[0].isdigit():  # a count of matches says nothing
                    yield Span(body.start() - 1, body.end() - 1, PRIVATE_FILE, source)
    for found in _DIFF.finditer(view) if "\n+++ " in view else ():
        if source := private(found[2]) or private(found[1]):
            hunks = re.compile(_HUNKS.format(character(found.end()))).match(view, found.end())
            end = found.end() + len(hunks[0].rstrip("\r\n") if hunks else "")
            yield Span(found.end() - 1, end - 1, PRIVATE_FILE, source)
