"""A record on disk is a CRC-32 and then JSON. SQLite itself would not notice a changed value."""

import zlib
from typing import Any

from ctxsieve.text import jsontext


def pack(key: str, value: Any) -> bytes:
    data = jsontext.dump_bytes(value)
    return _checksum(key, data) + data


def is_sound(key: object, record: object) -> bool:
    if not isinstance(key, str) or not isinstance(record, bytes):
        return False
    return record[:4] == _checksum(key, memoryview(record)[4:])


def unpack(record: bytes) -> Any:
    return jsontext.loads(record[4:])


def _checksum(key: str, data: bytes | memoryview) -> bytes:
    return zlib.crc32(data, zlib.crc32(key.encode())).to_bytes(4)
