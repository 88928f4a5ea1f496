"""The shape of a data file: names and types, never its rows."""

import sqlite3

from ctxsieve.errors import InputError
from ctxsieve.memory.shapes.documents import json_shape
from ctxsieve.memory.shapes.tables import csv_shape
from ctxsieve.text.encoding import decode, is_binary, whole_characters

SAMPLE_BYTES = 1 << 20  # types are inferred from this much of a file
SQLITE_HEADER = b"SQLite format 3\0"


def text_shape(sample: bytes, suffix: str) -> str:
    """Raises InputError when `sample`, the start of a file, is neither CSV nor JSON."""
    whole, suffix = len(sample) < SAMPLE_BYTES, suffix.lower()
    text = decode(sample if whole else whole_characters(sample))
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        return "empty file"
    if not is_binary(sample):
        if suffix in (".csv", ".tsv", ".tab", ".psv"):
            return csv_shape(text, whole)
        if suffix in (".json", ".jsonl", ".ndjson") or text.lstrip()[0] in "[{":
            return json_shape(text, whole)
        if suffix in ("", ".txt", ".dat"):
            return csv_shape(text, whole, named_so=False)
    raise InputError("it is not a CSV, JSON or SQLite file")


def sqlite_shape(database: sqlite3.Connection) -> str:
    lines = ["SQLite"]
    tables = database.execute(
        "SELECT type, name FROM sqlite_master WHERE type IN ('table', 'view')"
        " AND name NOT GLOB 'sqlite_*' ORDER BY name"
    ).fetchall()
    for kind, name in tables:
        try:
            columns = _columns(database, name)
        except sqlite3.OperationalError:  # a broken view, or a table that needs an extension
            columns = "columns unknown"
        lines.append(f"{kind} {name}({columns})")
    return "\n".join(lines)


def _columns(database: sqlite3.Connection, table: str) -> str:
    links = 'SELECT "from", "table" FROM pragma_foreign_key_list(?)'
    targets = dict(database.execute(links, (table,)))
    columns = 'SELECT name, type, "notnull", pk FROM pragma_table_xinfo(?) WHERE hidden != 1'
    return ", ".join(
        f"{name} {declared}".strip()
        + (" PRIMARY KEY" if key else " NOT NULL" if required else "")
        + (f" REFERENCES {targets[name]}" if name in targets else "")
        for name, declared, required, key in database.execute(columns, (table,))
    )
