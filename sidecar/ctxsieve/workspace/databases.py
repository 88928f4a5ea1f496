"""Opens somebody else's SQLite file, and leaves its folder as it was."""

import sqlite3
from contextlib import closing
from pathlib import Path


def read_only(path: Path, timeout: float = 5) -> closing[sqlite3.Connection]:
    real = path.resolve()
    # Even to read, SQLite would create its two side files unless told that nobody is writing.
    in_use = Path(f"{real}-wal").exists()
    address = f"{real.as_uri()}?mode=ro&immutable={int(not in_use)}"
    return closing(sqlite3.connect(address, timeout=timeout, uri=True))
