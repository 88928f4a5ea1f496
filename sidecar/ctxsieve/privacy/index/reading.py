"""Reads a private file as blocks of text, in bounded memory."""

import sqlite3
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

from ctxsieve.text.encoding import readings, whole_characters
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.workspace.databases import read_only

SQLITE_HEADER = b"SQLite format 3\0"
_BLOCK = 1 << 19  # bytes
_READINGS = 1 << 19  # characters, beyond the two likeliest readings of a block
_PUBLIC_KEY = lazy_regex(
    r"-----BEGIN ((?:[A-Z0-9]+ )?PUBLIC KEY|CERTIFICATE)-----(?:[\w+/=\s>*#]|\\[nr]){1,9000}+"
    r"-----END \1-----|\b(?:ssh-(?:rsa|ed25519)|ecdsa-sha2-nistp\d+) AAAA[\w+/=]++"
)


def public_keys(text: str) -> list[tuple[int, int]]:
    """Where public keys and certificates stand. They share their numbers with a private key."""
    may_hold = "-----END " in text or " AAAA" in text
    return [found.span() for found in _PUBLIC_KEY.finditer(text)] if may_hold else []


def blocks_of(path: Path, *, is_database: bool) -> Iterator[bytes]:
    """Raises OSError or sqlite3.Error."""
    if is_database:
        yield from _row_blocks(path)
    else:
        with path.open("rb") as file:
            yield from _byte_blocks(file)


def _byte_blocks(file: IO[bytes]) -> Iterator[bytes]:
    """Whole lines where it has any. Appending leaves the earlier blocks as they were."""
    rest = b""
    for read in iter(partial(file.read, _BLOCK), b""):
        block, rest = rest + read, b""
        if len(read) == _BLOCK:
            cut = block.rfind(b"\n") + 1 or len(whole_characters(block)) or len(block)
            if cut % 2 and block[cut : cut + 1] == b"\0":  # the other half of UTF-16's line break
                cut += 1
            block, rest = block[:cut], block[cut:]
        yield block
    if rest:
        yield rest


def texts_of(block: bytes) -> Iterator[str]:
    """A legacy encoding is only ever guessed, so each plausible reading is covered."""
    shown = block.decode(errors="replace")  # as an agent's tools print it
    if "\ufffd" in shown and "\0" not in shown:
        yield shown
    size = 0
    for rank, text in enumerate(readings(block)):
        size += len(text)
        if rank >= 2 and size > _READINGS:
            return
        yield text
        if text == shown and "\0" not in text:  # it is UTF-8, which is no guess
            return


def _row_blocks(path: Path) -> Iterator[bytes]:
    """A SQLite file's rows, as lines of tab-separated UTF-8."""
    with read_only(path) as database:
        database.text_factory = partial(str, errors="replace")
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
        for (table,) in database.execute(tables).fetchall():
            yield from _table_blocks(database, table)


def _table_blocks(database: sqlite3.Connection, table: str) -> Iterator[bytes]:
    quoted = table.replace('"', '""')
    block = bytearray()
    for row in database.execute(f'SELECT * FROM "{quoted}"'):
        cells = (str(cell) for cell in row if isinstance(cell, str | int | float))
        block += "\t".join(cells).encode() + b"\n"
        if len(block) > _BLOCK:
            yield bytes(block)
            block.clear()
    yield bytes(block)
