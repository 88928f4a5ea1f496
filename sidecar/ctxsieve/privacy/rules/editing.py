"""Adds and removes rules in the user's files, leaving all else in them as it was."""

import os
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ctxsieve.errors import ConfigError
from ctxsieve.privacy.rules.sources import IGNORE_FILE, trimmed
from ctxsieve.text.encoding import byte_order_mark, decode, encoding_of
from ctxsieve.workspace.busy import replace_file
from ctxsieve.workspace.stamps import read_config

if TYPE_CHECKING:
    from tomlkit.items import Array

_UNPRINTABLE = r"[\x00-\x1f\x7f\ud800-\udfff]"


def edit_ignore_file(path: Path, add: Sequence[str] = (), remove: Sequence[str] = ()) -> None:
    def change(text: str) -> str:
        lines = [
            line
            for line in re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)
            if trimmed(line) not in remove
        ]
        ending = "\r\n" if "\r\n" in text else "\n"
        for pattern in add:
            # A line counts as there already only if no later one takes it back.
            rules = [trimmed(line) for line in lines]
            last = max((i for i, rule in enumerate(rules) if rule.startswith("!")), default=0)
            if pattern not in rules[last:]:
                unended = bool(lines) and not lines[-1].endswith(("\n", "\r"))
                lines.append(ending * unended + pattern + ending)
        return "".join(lines)

    _rewrite(path, change)


def edit_setting(path: Path, key: str, add: Sequence[str] = (), remove: Sequence[str] = ()) -> None:
    """Changes a list under `[privacy]`."""

    def change(values: "Array") -> None:
        before = list(values)
        for value in before:
            if value in remove:
                values.remove(value)
        values.extend(value for value in dict.fromkeys(add) if value not in before)

    _edit_list(path, key, change)


def add_allowed(path: Path, digest: str, note: str | None) -> None:
    """The note goes beside the hash as a comment, for whoever reads the file."""

    def change(values: "Array") -> None:
        if digest not in values:
            values.add_line(digest, comment=re.sub(_UNPRINTABLE, " ", note) if note else None)
            values.multiline(True)

    _edit_list(path, "allow", change)


def allowed_notes(path: Path) -> dict[str, str]:
    return dict(re.findall(r'"([0-9a-f]{12})",?[ \t]*# (.+)', read_config(path)))


def replace_rules(path: Path, changes: Mapping[str, str | None]) -> None:
    """Each pattern gives way to another in its place, since order matters, or to none."""

    def change_line(line: re.Match[str]) -> str:
        if (pattern := trimmed(line[1])) not in changes:
            return line[0]
        return f"{changes[pattern]}{line[2]}" if changes[pattern] else ""

    def change_list(values: "Array") -> None:
        for index, pattern in reversed(list(enumerate(values))):
            if changes.get(pattern):
                values[index] = changes[pattern]
            elif pattern in changes:
                del values[index]

    if path.name == IGNORE_FILE:
        _rewrite(path, lambda text: re.sub(r"([^\r\n]+)(\r\n?|\n|$)", change_line, text))
    else:
        _edit_list(path, "paths", change_list)


def _edit_list(path: Path, key: str, edit: "Callable[[Array], None]") -> None:
    import tomlkit

    def change(text: str) -> str:
        try:
            document = tomlkit.parse(re.sub(r"\r\n?", "\n", text))
        except ValueError:
            raise ConfigError(f"{path} is not valid TOML") from None
        values = document.setdefault("privacy", tomlkit.table()).setdefault(key, tomlkit.array())
        before = list(values)
        edit(values)
        if list(values) == before:
            return text
        return tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")

    _rewrite(path, change)


def _rewrite(path: Path, change: Callable[[str], str]) -> None:
    """In one step, so that no other process ever reads half of the rules."""
    path = path.resolve()
    scratch = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    try:
        data = path.read_bytes() if path.exists() else b""
        before = decode(data)
        after = change(before)
        if after == before:
            return
        mark, codec = byte_order_mark(data)
        scratch.write_bytes(mark + after.encode(codec or encoding_of(data)))
        if data:
            shutil.copymode(path, scratch)
        replace_file(scratch, path)
    except UnicodeEncodeError:
        raise ConfigError(
            f"the encoding of {path} cannot hold that name: save it as UTF-8"
        ) from None
    except OSError as error:
        raise ConfigError(f"{path} cannot be written: {error.strerror}") from None
