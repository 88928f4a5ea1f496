"""JSON with comments and trailing commas, as editors keep their settings, edited in place.

An insertion goes first in its container, so that removing it again restores every byte.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

_GAP = re.compile(r"(?:\s+|//[^\r\n]*|/\*.*?\*/)*", re.S)
_DECODER = json.JSONDecoder(strict=False)
_CLOSERS = {"{": "}", "[": "]"}


@dataclass
class Node:
    start: int
    end: int
    value: Any
    children: list["Node"] = field(default_factory=list)
    key: str | None = None  # of a member
    key_start: int | None = None
    comma: int | None = None  # where the comma after it is

    def member(self, key: str) -> "Node | None":
        """Of two members with one name, the last counts."""
        return next((child for child in reversed(self.children) if child.key == key), None)


def parse(text: str) -> Node | None:
    """None when the text holds no value. Raises ValueError, which names the line."""
    start = _skip(text, 0)
    if start == len(text):
        return None
    try:
        root = _value(text, start)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if (rest := _skip(text, root.end)) < len(text):
        raise json.JSONDecodeError("Extra data", text, rest)
    return root


def descend(text: str, keys: Sequence[str]) -> list[Node]:
    """The root, and the member under each key for as far as they exist."""
    found, node = [], parse(text)
    for depth, key in enumerate(keys):
        if node is None:
            break
        if not isinstance(node.value, dict):
            raise ValueError(f"{'.'.join(keys[:depth]) or 'the file'} must hold an object")
        found.append(node)
        node = node.member(key)
    return [*found, node] if node else found


def get(text: str, keys: Sequence[str] = ()) -> Any:
    """None when there is no such member."""
    nodes = descend(text, keys)
    return nodes[-1].value if len(nodes) > len(keys) else None


def replace(text: str, node: Node, literal: str) -> str:
    return text[: node.start] + literal + text[node.end :]


def insert(text: str, container: Node, key: str | None, value: Any) -> str:
    """Adds a member, or with no key an item, in the file's own indentation and line ends."""
    opened = container.start + 1
    label = "" if key is None else f"{json.dumps(key)}: "
    comma = "," if container.children else ""
    on_one_line = "\n" not in text[opened : container.end]
    if container.children and on_one_line:
        return f"{text[:opened]}{label}{json.dumps(value)},{text[opened:]}"
    newline = "\r\n" if "\r\n" in text else "\n"
    indented = re.search(r'^[ \t]+(?=")', text, re.M)
    step = indented[0] if indented else "  "
    line = text[text.rfind("\n", 0, opened) + 1 : opened]
    margin = newline + line[: len(line) - len(line.lstrip(" \t"))]
    entry = f"\n{label}{json.dumps(value, indent=step)}{comma}".replace("\n", margin + step)
    return text[:opened] + entry + (margin if on_one_line else "") + text[opened:]


def remove(text: str, container: Node, child: Node) -> str:
    start = child.start if child.key_start is None else child.key_start
    before, after = text[:start], text[child.end :]
    if child.comma is not None:
        after = text[child.end : child.comma] + text[child.comma + 1 :]
    elif len(container.children) > 1:
        comma = container.children[-2].comma or 0
        before = text[:comma] + text[comma + 1 : start]
    # Otherwise the rest of this line could end up inside a comment on the line above.
    if len(before.rstrip()) == container.start + 1 or after.startswith(("\r", "\n")):
        before = before.rstrip()
    return before + after


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _value(text: str, start: int) -> Node:
    closer = _CLOSERS.get(text[start : start + 1])
    if closer is None:
        value, end = _DECODER.raw_decode(text, start)
        return Node(start, end, value)
    children: list[Node] = []
    position = _skip(text, start + 1)
    while not text.startswith(closer, position):
        if children and children[-1].comma is None:
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, position)
        child = _member(text, position) if closer == "}" else _value(text, position)
        children.append(child)
        position = _skip(text, child.end)
        if text.startswith(",", position):
            child.comma, position = position, _skip(text, position + 1)
    value = {c.key: c.value for c in children} if closer == "}" else [c.value for c in children]
    return Node(start, position + 1, value, children)


def _member(text: str, start: int) -> Node:
    if not text.startswith('"', start):
        raise json.JSONDecodeError("Expecting a name in double quotes", text, start)
    key, end = _DECODER.raw_decode(text, start)
    colon = _skip(text, end)
    if not text.startswith(":", colon):
        raise json.JSONDecodeError("Expecting ':'", text, colon)
    node = _value(text, _skip(text, colon + 1))
    node.key, node.key_start = key, start
    return node
