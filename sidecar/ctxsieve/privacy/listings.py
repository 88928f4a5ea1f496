"""Output that names the file it quotes: grep's lines, and diffs.

The name is enough to withhold it, so this also covers short lines and files that are not indexed.
"""

import re
from collections.abc import Callable, Iterator

from ctxsieve.privacy.placeholders import PRIVATE_FILE, Span
from ctxsieve.text.patterns import lazy_regex

Namer = Callable[[str], str | None]  # the name of the private file at a path

# RE2: no text without it holds a listing.
CUE = (
    rb'(?:^|\n|\\n|": ?")(?:[\w~@+\x80-\xff-]*[./\\][\w./\\~@+\x80-\xff-]*:'
    rb"|[\w~@+\x80-\xff-]+:(?:\d+:|[\\/]))|\+\+\+ \S|\.\w+:\d+:"
)

# In the view below, \r\n stands for an escaped line break.
_NAMED = lazy_regex(r"\n([\w./\\~][\w./\\~@+-]*+(?::[\\/][\w./\\~@+-]++)?):(?:\d++(:))?")
# With a line number behind it, a name may hold any sign, and follow a revision as in `git grep`.
_NUMBERED = lazy_regex(r"\n(?:[\w./~^-]{2,60}+:(?=[^:\r\n]++:\d))?([^:\r\n]{1,300}+):\d++(:)")
_NUMBER = lazy_regex(r":\d++:")
_SEARCHED = lazy_regex(r"\n([^:\r\n]{1,300}+):()")
_HEADED = lazy_regex(
    r"^(?:File: |# )?(?!\d++[:-])(\S[^\r\n]{0,300})\r?\n"
    r"((?:(?:L?\d++[:-]|│| *+\d++ \|)[^\n]*+\n?|--\n)++)",
    re.M,
)
_WRAPPED = lazy_regex(r'"(?:output|stdout|content|text)": ?"')
_QUOTED = r"(?:[^\"\\\r\n]|\\.)"
_DIFF = lazy_regex(r"\n--- ([^\t\r\n]+).*\n\+\+\+ ([^\t\r\n]+).*\n(?=@@)")
_OCTAL = lazy_regex(r"(?:\\+[0-3][0-7]{2})+")
_HUNKS = r"(?:(?!--- .*\n\+\+\+ )[-+ @\\]{0}*+(?:\r?\n)?)++"


def find_listed(
    text: str, private: Namer, by_name: Namer | None = None, searched: bool = False
) -> list[Span]:
    """`by_name` also names files that are gone. In a search's output, any line may name a file."""
    view = "\n" + text
    spans: list[Span] = []
    if "\\" in text:
        view = view.replace("\\n", "\r\n")
        if opening := _WRAPPED.search(view, 0, 400):  # the first line of a wrapped result
            view = f"{view[: opening.end() - 2]}\r\n{view[opening.end() :]}"
    forms = [_NAMED] + [_NUMBERED] * bool(_NUMBER.search(view)) + [_SEARCHED] * searched
    for path, number in {named for form in forms for named in form.findall(view)}:
        if (number or "." in path or "/" in path or "\\" in path) and (source := private(path)):
            prefix = (
                rf"\n(?:[\w./~^-]{{2,60}}:)?{re.escape(path)}(?::\d+:|-\d+-|:(?:\r?\n(?=  Line ))?)"
            )
            for found in re.finditer(prefix, view):
                line = _character(text, found.start())
                body = re.compile(rf"{line}++(?:\r?\n  Line {line}++)*+").match(view, found.end())
                if body and (found[0][-2].isdigit() or not body[0].isdigit()):  # not a mere count
                    spans.append(Span(body.start() - 1, body.end() - 1, PRIVATE_FILE, source))
    for found in _DIFF.finditer(view) if "@" in text and "\n@@" in view else ():
        names = (_diffed(header, private, by_name or private) for header in found.groups())
        if source := next(filter(None, names), None):
            start = found.end() - 1
            hunks = re.compile(_HUNKS.format(_character(text, start))).match(view, found.end())
            size = len(hunks[0].rstrip("\r\n")) if hunks else 0
            spans.append(Span(start, start + size, PRIVATE_FILE, source))
    return spans


def _diffed(header: str, private: Namer, by_name: Namer) -> str | None:
    """Git adds a prefix to the path, and quotes what is not ASCII."""

    def decoded(found: re.Match[str]) -> str:
        return bytes(int(n, 8) for n in found[0].split("\\") if n).decode(errors="replace")

    path = _OCTAL.sub(decoded, header.strip('\\"'))
    return by_name(re.sub("^[abciow]/", "", path)) or private(path)


def find_headed(text: str, private: Namer) -> Iterator[Span]:
    """A search's hits under a line that names their file."""
    for found in _HEADED.finditer(text):
        if source := private(found[1]):
            start = found.start(2)
            yield Span(start, start + len(found[2].rstrip()), PRIVATE_FILE, source)


def _character(text: str, line_start: int) -> str:
    """What a line is made of. Inside a JSON string, it also ends at the closing quote."""
    return _QUOTED if line_start and text[line_start - 1] != "\n" else r"[^\r\n]"
