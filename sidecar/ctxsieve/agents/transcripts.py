"""Reads a log of any known format into runs."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat
from typing import IO, Any

from ctxsieve.agents.gemini.log import GeminiDocumentReader
from ctxsieve.agents.logs.atif import AtifReader
from ctxsieve.agents.logs.ledger import LedgerReader
from ctxsieve.agents.logs.openhands import OpenHandsReader
from ctxsieve.agents.logs.plain import PlainReader
from ctxsieve.agents.logs.reader import Log, LogReader, Record
from ctxsieve.agents.logs.records import NOT_JSON, item_lines, parse, parse_document, text_lines
from ctxsieve.agents.logs.run import Run
from ctxsieve.agents.logs.swe_agent import MiniSweAgentReader, SweAgentReader
from ctxsieve.agents.registry import AGENTS
from ctxsieve.errors import InputError
from ctxsieve.text.encoding import to_bytes
from ctxsieve.transcript import Message, Transcript

# The first that fits wins.
FORMATS: tuple[type[LogReader], ...] = (
    *(agent.log_reader for agent in AGENTS.values() if agent.log_reader),
    GeminiDocumentReader,
    *(AtifReader, MiniSweAgentReader, SweAgentReader, OpenHandsReader, LedgerReader, PlainReader),
)
_BY_LINE = tuple(format for format in FORMATS if not format.lists)
_WRONG_SHAPE = (AttributeError, IndexError, KeyError, TypeError, ValueError, InputError)
_OPENING_LINES = 200  # a log can open with many records that tell nothing of its format
_UNKNOWN = "not an agent log, a request body or a list of messages"


def read_transcripts(data: bytes | str) -> list[Transcript]:
    """One for each context in the log. Side agents come first, so the last is the main one now."""
    runs = sorted(_runs(data), key=lambda run: not run.side)
    return [run.transcript for run in runs]


def message_lines(data: bytes | str) -> list[tuple[int, Message]]:
    """Each message with the line where it begins, from 0."""
    pairs = (pair for run in _runs(data) for pair in zip(run.lines, run.messages, strict=True))
    return sorted(((line - 1, message) for line, message in pairs), key=lambda pair: pair[0])


def read_log(stream: IO[bytes], log: Log) -> Log:
    """JSON Lines stream through; a log that is one document is held whole."""
    lines = text_lines(stream)
    opening: list[bytes] = []
    for line in islice(lines, _OPENING_LINES):
        opening.append(line)
        record = parse(line)
        if not isinstance(record, dict):
            continue
        # A document can hold a message on a line of its own, but does not open with one.
        alone = not any(earlier.strip() for earlier in opening[:-1])
        format = next((each for each in _BY_LINE if _fits(each, record)), None)
        if format is None and alone and "role" in record and _fits(PlainReader, record):
            format = PlainReader
        if format:
            return _read(format(log, record), _records(chain(opening, lines), log))
    if not b"".join(opening).lstrip().startswith((b"{", b"[")):
        raise InputError(_UNKNOWN if any(map(bytes.strip, opening)) else "the file is empty")
    text, document, whole = parse_document(chain(opening, lines))
    read_document(document, log, text if log.room > 0 else "")
    if not whole:
        log.skipped["torn end"] += 1
    return log


def read_document(document: Any, log: Log, text: str = "") -> Log:
    """With the document's `text`, messages know their lines."""
    head = document if isinstance(document, dict) else {"": document}
    if isinstance(document, list):  # JSON Lines that were gathered into one list
        for record in document[:_OPENING_LINES]:
            if format := next((each for each in _BY_LINE if _fits(each, record)), None):
                return _read(format(log, record), _items(document, text, ""))
    for format in FORMATS:
        key = next((key for key in format.lists if isinstance(head.get(key), list)), None)
        if key is not None and _fits(format, head):
            try:
                reader = format(log, head)
            except _WRONG_SHAPE:
                raise InputError(f"a malformed {format.agent} log") from None
            return _read(reader, _items(head[key], text, key))
    raise InputError(_UNKNOWN)


def _runs(data: bytes | str) -> list[Run]:
    stream = io.BytesIO(to_bytes(data) if isinstance(data, str) else data)
    runs = [run for run in read_log(stream, Log()).runs if run.messages]
    if not runs:
        raise InputError("the log holds no messages")
    return runs


def _fits(format: type[LogReader], head: Record) -> bool:
    try:
        return format.fits(head)
    except _WRONG_SHAPE:
        return False


def _items(items: list[Any], text: str, key: str) -> Iterator[tuple[int, Any]]:
    return zip(chain(item_lines(text, key), repeat(0)), items, strict=False)


def _records(lines: Iterable[bytes], log: Log) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, 1):
        record = parse(line)
        if record is not NOT_JSON:
            yield number, record
        elif line.strip():
            log.skipped["line that is not JSON" if line.endswith(b"\n") else "torn last line"] += 1


def _read(reader: LogReader, records: Iterable[tuple[int, Any]]) -> Log:
    log = reader.log
    for reader.line, record in records:
        if log.room <= 0 and log.sink is None:
            log.whole = False
            break
        try:
            reader.add(record)
        except _WRONG_SHAPE:
            log.skipped["malformed record"] += 1
    reader.close()
    return log
