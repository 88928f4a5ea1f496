"""Turns a dump into a real store. It spells out format 1 again, with none of the product's code.

A dump's first line says what the store must give back, and each further line is one record. What
depends on the machine, or looks like a credential, stands as `<NAME>`.
"""

import hashlib
import json
import os
import sqlite3
import zlib
from contextlib import closing

KEY = bytes(range(32))
TABLE = """CREATE TABLE Cache (
    rowid INTEGER PRIMARY KEY, key BLOB, raw INTEGER, store_time REAL, expire_time REAL,
    access_time REAL, access_count INTEGER DEFAULT 0, tag BLOB, size INTEGER DEFAULT 0,
    mode INTEGER DEFAULT 0, filename TEXT, value BLOB)"""
PRIVATE = "The merger with the northern branch closes on the ninth of March.\n"


def variables(root):
    texts = b"workspace", os.path.normcase(root.resolve()).encode()
    named = b"".join(len(text).to_bytes(8) + text for text in texts)
    return {
        "<WORKSPACE>": hashlib.blake2b(named, key=KEY, digest_size=16).hexdigest()[:16],
        "<ROOT>": json.dumps(str(root))[1:-1],
        "<SECRET>": "ghp_" + hashlib.sha256(b"fixture").hexdigest()[:36],
    }


def prepare(state, root):
    """The workspace's files, and a store without records."""
    (root / ".ctxsieveignore").write_text("plan.md\n")
    (root / "plan.md").write_text(PRIVATE)
    (state / "store" / "1").mkdir(parents=True)
    (state / "store" / "format.json").write_text(json.dumps({"version": 1, "key": KEY.hex()}))


def load(dump, state, root):
    prepare(state, root)
    text = dump.read_text(encoding="utf-8")
    for name, value in variables(root).items():
        text = text.replace(name, value)
    expected, *records = map(json.loads, text.splitlines())
    with closing(sqlite3.connect(state / "store" / "1" / "cache.db")) as database, database:
        database.executescript(f"PRAGMA page_size = 1024; PRAGMA auto_vacuum = 2; {TABLE}")
        for key, value in records:
            data = json.dumps(value).encode()
            row = key, bytes(1024) + zlib.crc32(key.encode() + data).to_bytes(4) + data
            database.execute("INSERT INTO Cache (key, raw, mode, value) VALUES (?, 1, 1, ?)", row)
    return expected
