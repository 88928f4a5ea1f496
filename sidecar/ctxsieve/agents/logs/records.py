"""From a file's bytes to its JSON, however it was saved or cut short."""

import codecs
import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any

import pydantic_core

from ctxsieve.errors import InputError
from ctxsieve.text import jsontext
from ctxsieve.text.encoding import decode, encoding_of, to_bytes, whole_characters

NOT_JSON = object()
_LARGEST_DOCUMENT = 256 * 2**20
_BETWEEN_VALUES = re.compile(r"[\s,:]*")


def text_lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Lines as UTF-8, without a byte order mark."""
    opening = stream.read(512)
    encoding = encoding_of(whole_characters(opening))
    if not encoding.startswith(("utf_16", "utf_32")):  # `parse` decodes each line by itself
        yield from io.BytesIO(opening.removeprefix(codecs.BOM_UTF8) + stream.readline())
        yield from iter(stream.readline, b"")
        return
    decoder, rest = codecs.getincrementaldecoder(encoding)("replace"), ""
    while opening:
        *lines, rest = (rest + decoder.decode(opening)).split("\n")
        yield from (to_bytes(line + "\n") for line in lines)
        opening = stream.read(2**20)
    yield to_bytes(rest)


def parse(line: bytes) -> Any:
    try:
        return jsontext.loads(line)
    except ValueError:
        pass
    try:  # a legacy encoding, or a byte order mark where two files were joined
        return jsontext.loads(decode(line))
    except ValueError:
        return NOT_JSON


def parse_document(lines: Iterable[bytes]) -> tuple[str, Any, bool]:
    """Its text, as much of its value as there is, and whether that is all of it."""
    data = bytearray()
    for line in lines:
        data += line
        if len(data) > _LARGEST_DOCUMENT:
            raise InputError(f"one JSON document of more than {_LARGEST_DOCUMENT >> 20} MB")
    text = decode(bytes(data))
    try:
        return text, jsontext.loads(text), True
    except ValueError as error:
        try:
            return text, pydantic_core.from_json(to_bytes(text), allow_partial=True), False
        except ValueError:
            raise InputError(f"not JSON: {error}") from None


def item_lines(text: str, key: str) -> Iterator[int]:
    """The line, from 1, of each item of the top-level list `key`; "" is the document itself."""

    def next_value(position: int) -> int:
        gap = _BETWEEN_VALUES.match(text, position)
        return gap.end() if gap else position

    read, position = json.JSONDecoder().raw_decode, next_value(0)
    try:
        if key:
            found, position = read(text, next_value(position + 1))
            while found != key:
                position = read(text, next_value(position))[1]
                found, position = read(text, next_value(position))
        line, counted, position = 1, 0, next_value(position) + 1
        while True:
            position = next_value(position)
            line, counted = line + text.count("\n", counted, position), position
            yield line
            position = read(text, position)[1]
    except (ValueError, RecursionError):
        return
