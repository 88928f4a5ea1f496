"""The functions, classes and Markdown sections of a document.

Code is read by its indentation, which needs no grammar for each language and keeps working while
an edit leaves the file unparsable.
"""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ctxsieve.text.patterns import lazy_regex

_HEADER_LIMIT = 240  # characters; bounds the backtracking below
_DECLARATION = lazy_regex(
    r"(?:[\w()]+ ){0,4}?"
    r"(?:(?P<function>def|defp|fn|fun|func|function\*?|sub)"
    r"|class|defmodule|enum|impl|interface|module|namespace|object|record|struct|trait|type)"
    r"(?: +[\w(]|[(<])"
)
_ARROW = lazy_regex(r"[\w ]+(?::[^=]+)?= *(?:async\b *)?(?:function\b|\(.*\).*=>|\w+ *=>|\($)")
_METHOD = lazy_regex(r"(?:[\w<>\[\],.*&:~@?#]+ +)*[*&#]*[\w:~]+ *(?:<[^(]*>)?\(")
_STATEMENT = lazy_regex(
    r"(?:assert|await|case|catch|do|elif|else|except|for|foreach|if|lock|match|new|raise|return"
    r"|switch|throw|try|using|when|while|with|yield)\b"
)
_CLOSER = lazy_regex(r"\}|end\b")
_CONTINUATION = (")", "]", "{", "where", "public:", "private:", "protected:")
_COMMENT = ("#", "//")
_STRING = lazy_regex(r"""(?:"{3}.*?"{3}|'{3}.*?'{3})|("{3}|'{3})|"[^"]*"|'[^']*'""")
_HEADING = lazy_regex(r" {0,3}(#{1,6})(?:\s|$)")
_FENCE = lazy_regex(r"\s*(`{3,}|~{3,})(.*)")
_UNDERLINE = lazy_regex(r" {0,3}(?:(=+)|-+)\s*$")


@dataclass(frozen=True, slots=True)
class Section:
    kind: str  # "function", "class" or "section"
    start: int  # its first line, from 0
    end: int  # the line after its last


def split_lines(text: str) -> list[str]:
    """Lines as an editor numbers them, with their ends. The last has no end and may be empty."""
    lines = io.StringIO(text, newline="").readlines()
    return lines if lines and not lines[-1].endswith(("\r", "\n")) else [*lines, ""]


def code_sections(lines: Sequence[str]) -> list[Section]:
    sections = []
    for start, end in _blocks(lines):
        if kind := _declared(lines, start, end):
            sections.append(Section(kind, start, end))
    return sorted(sections, key=lambda section: section.start)


def _blocks(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Each line that has deeper ones under it, with the end of those."""
    stack: list[tuple[int, int]] = []  # indentation and line
    end = 0
    quote = ""
    for number, line in enumerate(lines):
        if quote:  # the lines of a long string may be indented in any way
            quote = "" if quote in line else quote
            end = number + 1
            continue
        text = line.lstrip()
        if not text or text.startswith(_COMMENT):
            continue
        depth = len(line) - len(text)
        while stack and stack[-1][0] >= depth:
            level = stack[-1][0] == depth
            if level and text.startswith(_CONTINUATION):
                break
            start = stack.pop()[1]
            if end - start > 1:
                yield start, number + 1 if level and _CLOSER.match(text) else end
        else:
            stack.append((depth, number))
        end = number + 1
        if '"""' in text or "'''" in text:
            quote = _left_open(text)
    yield from ((start, end) for _, start in stack if end - start > 1)


def _left_open(text: str) -> str:
    """The quotes of a long string that begins in this line and does not end there."""
    return next((found[1] for found in _STRING.finditer(text) if found[1]), "")


def _declared(lines: Sequence[str], start: int, end: int) -> str | None:
    header = lines[start].strip()[:_HEADER_LIMIT]
    if _STATEMENT.match(header):
        return None
    if found := _DECLARATION.match(header):
        return "function" if found["function"] else "class"
    if lines[end - 1].strip() in ("}", "};") and (_METHOD.match(header) or _ARROW.match(header)):
        return "function"
    return None


def markdown_sections(lines: Sequence[str]) -> list[Section]:
    """A section runs to the next heading of its own level or a higher one."""
    sections = []
    stack: list[tuple[int, int]] = []
    for level, number in (*_headings(lines), (0, len(lines))):
        while stack and stack[-1][0] >= level:
            sections.append(Section("section", stack.pop()[1], number))
        stack.append((level, number))
    return sorted(sections, key=lambda section: section.start)


def _headings(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    fence = ""
    in_paragraph = False
    for number in range(_front_matter(lines), len(lines)):
        line = lines[number]
        after_text, in_paragraph = in_paragraph, False
        if marks := _FENCE.match(line):
            if not fence:
                fence = "" if "`" in marks[2] else marks[1]
            elif marks[1].startswith(fence) and not marks[2].strip():
                fence = ""
        elif fence:
            continue
        elif heading := _HEADING.match(line):
            yield len(heading[1]), number
        elif after_text and (underline := _UNDERLINE.match(line)):
            yield 1 if underline[1] else 2, number - 1
        else:
            in_paragraph = line[:1].isalnum()


def _front_matter(lines: Sequence[str]) -> int:
    if not lines or lines[0].rstrip() != "---":
        return 0
    return next((n + 1 for n in range(1, len(lines)) if lines[n].rstrip() == "---"), 0)
