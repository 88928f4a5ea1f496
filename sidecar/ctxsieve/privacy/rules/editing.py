"""Adds and removes rules in the user's files, leaving all else in them as it was."""

import codecs
import os
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from ctxsieve.errors import ConfigError
from ctxsieve.privacy.rules.sources import trimmed
from ctxsieve.text.encoding import decode, encoding_of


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
    import tomlkit

    def change(text: str) -> str:
        try:
            document = tomlkit.parse(re.sub(r"\r\n?", "\n", text))
        except ValueError:
            raise ConfigError(f"{path} is not valid TOML") from None
        before = list(document.get("privacy", {}).get(key, ()))
        if set(add) <= set(before) and set(remove).isdisjoint(before):
            return text
        values = document.setdefault("privacy", tomlkit.table()).setdefault(key, tomlkit.array())
        for value in before:
            if value in remove:
                values.remove(value)
        values.extend(value for value in dict.fromkeys(add) if value not in before)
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
        encoding = encoding_of(data)
        if data.startswith(codecs.BOM_UTF16_BE):
            encoding, after = "utf-16-be", "\ufeff" + after
        scratch.write_bytes(after.encode(encoding, "replace"))
        if data:
            shutil.copymode(path, scratch)
        scratch.replace(path)
    except OSError as error:
        raise ConfigError(f"{path} cannot be written: {error.strerror}") from None
