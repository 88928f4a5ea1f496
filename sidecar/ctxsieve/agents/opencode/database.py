"""The SQLite database in which OpenCode keeps all its sessions."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ctxsieve.agents.launch import user_folder
from ctxsieve.agents.logs.records import parse
from ctxsieve.errors import InputError
from ctxsieve.workspace.databases import read_only

NAME = "opencode*.db"


def find_databases(environ: Mapping[str, str]) -> list[Path]:
    return sorted(user_folder(environ, "XDG_DATA_HOME", ".local/share").glob(f"opencode/{NAME}"))


def sessions(path: Path) -> list[tuple[str, str | None, str, float]]:
    """Each one's id, its parent's id, its folder, and when it began."""
    with _database(path) as database:
        rows = database.execute("SELECT id, parent_id, directory, time_created FROM session")
        return [(id, parent, str(folder), float(ms) / 1000) for id, parent, folder, ms in rows]


def messages(path: Path, session: str, with_parts: bool) -> list[dict[str, Any]]:
    """As `opencode export` lists them."""
    query = "SELECT {}, CAST(data AS BLOB) FROM {} WHERE session_id = ? ORDER BY {}"
    with _database(path) as database:
        rows = database.execute(query.format("id", "message", "time_created, id"), [session])
        found = {key: {"info": parse(data), "parts": []} for key, data in rows}
        if with_parts:
            for key, data in database.execute(query.format("message_id", "part", "id"), [session]):
                if key in found:
                    found[key]["parts"].append(parse(data))
    return list(found.values())


@contextmanager
def _database(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with read_only(path) as database:
            yield database
    except (sqlite3.Error, TypeError, ValueError):
        raise InputError("not a readable OpenCode database") from None
