"""The changes that `protect` makes to a file's text, each with its exact inverse.

Nothing is backed up, as these files hold keys. `apply` returns a small `Trace` instead, with which
`revert` restores every byte, or takes out only our part if the file has changed since.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from ctxsieve.text import jsonc

_OPENING = "# >>> ctxsieve >>> (`ctxsieve unprotect` removes these lines)"
_CLOSING = "# <<< ctxsieve <<<"
# With the line break that `apply` put before it, which is of the block's own kind.
_BLOCK = re.compile(
    rf"(?:\r\n(?=[^\n]*\r\n)|\n)?^# >>> ctxsieve >>>.*?^{_CLOSING}[^\n]*\n?", re.M | re.S
)


@dataclass(frozen=True)
class Trace:
    previous: str | None = None  # the value that was replaced, as it was spelt
    existed: int | None = None  # how many containers on the way existed; None for all
    empty: str | None = None  # the innermost of them, as it was spelt, if it held nothing
    neighbours: list[str] | None = None  # the members that a default was added to


@dataclass(frozen=True)
class Edit:
    """Two edits are equal when one is a newer version of the other."""

    path: str
    summary: str = field(compare=False)

    def holds(self, text: str) -> bool:
        raise NotImplementedError

    def apply(self, text: str) -> tuple[str, Trace]:
        raise NotImplementedError

    def revert(self, text: str, trace: Trace) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class OwnFile(Edit):
    """A file that is ours alone."""

    content: str = field(default="", compare=False)
    executable: bool = field(default=False, compare=False)

    def holds(self, text: str) -> bool:
        return text == self.content

    def apply(self, text: str) -> tuple[str, Trace]:
        return self.content, Trace()

    def revert(self, text: str, trace: Trace) -> str:
        return ""


@dataclass(frozen=True)
class ShellBlock(Edit):
    """Marked lines at the end of a shell's startup file."""

    line: str = field(compare=False)

    def holds(self, text: str) -> bool:
        return any(self.line in block.splitlines() for block in _BLOCK.findall(text))

    def apply(self, text: str) -> tuple[str, Trace]:
        text = self.revert(text, Trace())
        # A POSIX shell would take a carriage return for part of the command.
        newline = "\r\n" if "\r\n" in text and self.path.endswith(".ps1") else "\n"
        block = "".join(line + newline for line in (_OPENING, self.line, _CLOSING))
        return text + (newline if text else "") + block, Trace()

    def revert(self, text: str, trace: Trace) -> str:
        def gap(block: re.Match[str]) -> str:
            before, after = text[: block.start()], text[block.end() :]
            return "\n" if before and after and not before.endswith("\n") else ""

        return _BLOCK.sub(gap, text)


@dataclass(frozen=True)
class PathEntry(Edit):
    """The first folder of a PATH as Windows spells it."""

    folder: str

    def holds(self, text: str) -> bool:
        return text.partition(";")[0] == self.folder

    def apply(self, text: str) -> tuple[str, Trace]:
        rest = self.revert(text, Trace())
        return f"{self.folder};{rest}" if rest else self.folder, Trace()

    def revert(self, text: str, trace: Trace) -> str:
        return ";".join(folder for folder in text.split(";") if folder != self.folder)


@dataclass(frozen=True)
class JsonValue(Edit):
    keys: list[str]
    value: Any
    otherwise: Any = field(default=None, compare=False)  # to go back to, if we find ours there

    def holds(self, text: str) -> bool:
        return bool(jsonc.get(text, self.keys) == self.value)

    def apply(self, text: str) -> tuple[str, Trace]:
        nodes = jsonc.descend(text, self.keys)
        if len(nodes) <= len(self.keys):
            return _add(text, self.keys, self.value)
        if self.holds(text):
            return text, Trace(None if self.otherwise is None else json.dumps(self.otherwise))
        node = nodes[-1]
        return jsonc.replace(text, node, json.dumps(self.value)), Trace(text[node.start : node.end])

    def revert(self, text: str, trace: Trace) -> str:
        if not self.holds(text):
            return text
        *_, container, node = jsonc.descend(text, self.keys)
        if trace.previous is not None:
            return jsonc.replace(text, node, trace.previous)
        return _prune(jsonc.remove(text, container, node), self.keys[:-1], trace)


@dataclass(frozen=True)
class JsonDefault(JsonValue):
    """A top-level member that the file needs. It stays if others have come to need it too."""

    def holds(self, text: str) -> bool:
        return jsonc.get(text, self.keys) is not None

    def apply(self, text: str) -> tuple[str, Trace]:
        if self.holds(text):
            return text, Trace()
        neighbours = list(jsonc.get(text) or ())
        text, trace = super().apply(text)
        return text, Trace(trace.previous, trace.existed, trace.empty, neighbours)

    def revert(self, text: str, trace: Trace) -> str:
        members = set(jsonc.get(text) or ())
        if trace.neighbours is None or members - {*trace.neighbours, *self.keys}:
            return text
        return super().revert(text, trace)


@dataclass(frozen=True)
class JsonItem(Edit):
    """One item in a list that others add to as well."""

    keys: list[str]
    item: Any

    def holds(self, text: str) -> bool:
        items = jsonc.get(text, self.keys)
        return isinstance(items, list) and self.item in items

    def apply(self, text: str) -> tuple[str, Trace]:
        nodes = jsonc.descend(text, self.keys)
        if len(nodes) <= len(self.keys):
            return _add(text, self.keys, [self.item])
        if not isinstance(nodes[-1].value, list):
            raise ValueError(f"{'.'.join(self.keys)} must hold a list")
        if self.holds(text):
            # The user's own item stays theirs. One that names us is left from an earlier run.
            return text, Trace(None if "ctxsieve" in json.dumps(self.item) else "")
        trace = Trace(existed=len(nodes), empty=_if_empty(text, nodes[-1]))
        return jsonc.insert(text, nodes[-1], None, self.item), trace

    def revert(self, text: str, trace: Trace) -> str:
        if not self.holds(text) or trace.previous is not None:
            return text
        items = jsonc.descend(text, self.keys)[-1]
        ours = next(child for child in items.children if child.value == self.item)
        return _prune(jsonc.remove(text, items, ours), self.keys, trace)


KINDS = {
    kind.__name__: kind
    for kind in (OwnFile, ShellBlock, JsonValue, JsonDefault, JsonItem, PathEntry)
}


def _add(text: str, keys: list[str], value: Any) -> tuple[str, Trace]:
    """Adds a member, with the objects that lead to it."""
    nodes = jsonc.descend(text, keys)
    if not nodes:
        return _add("{}\n" + text, keys, value)[0], Trace(existed=0)
    key, *missing = keys[len(nodes) - 1 :]
    for inner in reversed(missing):
        value = {inner: value}
    trace = Trace(existed=len(nodes), empty=_if_empty(text, nodes[-1]))
    return jsonc.insert(text, nodes[-1], key, value), trace


def _prune(text: str, keys: list[str], trace: Trace) -> str:
    """Takes out the containers that were made for an edit, unless they hold something else now."""
    if trace.existed is None:
        return text
    for depth in range(len(keys), -1, -1):
        *outer, node = jsonc.descend(text, keys[:depth])
        spelt = "".join(text[node.start : node.end].split())
        if depth < trace.existed:
            same = trace.empty is not None and spelt == "".join(trace.empty.split())
            return jsonc.replace(text, node, trace.empty or "") if same else text
        if spelt not in ("{}", "[]"):
            break
        if outer:
            text = jsonc.remove(text, outer[-1], node)
        else:
            text = text[: node.start] + text[node.end :].removeprefix("\n")
    return text


def _if_empty(text: str, container: jsonc.Node) -> str | None:
    return None if container.children else text[container.start : container.end]
