"""Ranked search over texts: BM25 on windows of lines, by SQLite's FTS5 in memory."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from ctxsieve.cancel import checkpoint
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.text.terms import FILLER, spaced

_WINDOW_LINES = 12
_WINDOW_CHARS = 900
_MAX_TERMS = 128

_WORD = lazy_regex(r"[^\W_]+(?:[_.-]+[^\W_]+)*")
_CAMEL_CASE = lazy_regex(r"(?<![A-Za-z])[A-Za-z][a-z]++(?:[A-Z][a-z]++)++")
_HUMP = lazy_regex(r"(?=[A-Z])")


@dataclass(frozen=True, slots=True)
class Fragment:
    index: int  # which text
    start: int  # lines, from 1
    end: int  # included
    text: str
    score: float  # higher is better; comparable within one search only


def rank(query: str, texts: Sequence[str], limit: int) -> list[Fragment]:
    """The best fragments first. Of equal fragments, only the one in the latest text is given."""
    terms = _terms(query)
    if not terms:
        return []
    places = {
        window: (index, start, end)
        for index, text in enumerate(texts)
        for start, end, window in _windows(text)
    }
    windows = list(places)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(
            "CREATE VIRTUAL TABLE t USING fts5(body, content='', tokenize='porter unicode61')"
        )
        database.executemany(
            "INSERT INTO t(rowid, body) VALUES (?, ?)", enumerate(map(_searchable, windows))
        )
        # A term holds no quote, so that in quotes it is a phrase and never an operator.
        rows = database.execute(
            "SELECT rowid, rank FROM t WHERE t MATCH ? ORDER BY rank, rowid DESC LIMIT ?",
            (" OR ".join(f'"{term}"' for term in terms), limit),
        ).fetchall()
    return [Fragment(*places[windows[row]], windows[row], -score) for row, score in rows]


def _terms(query: str) -> list[str]:
    words = [word.lower() for word in _WORD.findall(spaced(query[:20_000]))]
    terms = list(dict.fromkeys([word for word in words if word not in FILLER] or words))
    half = _MAX_TERMS // 2  # a long goal says most in its first words and its latest
    return terms[:half] + terms[half:][-half:]


def _searchable(text: str) -> str:
    """`retryLimit` is found by that name and by "retry limit"."""
    checkpoint()
    return f"{spaced(text)} {_HUMP.sub(' ', ' '.join(_CAMEL_CASE.findall(text)))}"


def _windows(text: str) -> Iterator[tuple[int, int, str]]:
    lines = text.removesuffix("\n").split("\n")
    start = 0
    while start < len(lines):
        end, size = start + 1, len(lines[start])
        while end < min(len(lines), start + _WINDOW_LINES):
            size += len(lines[end]) + 1
            if size > _WINDOW_CHARS:
                break
            end += 1
        for piece in pieces("\n".join(lines[start:end])):
            yield start + 1, end, piece
        start = end


def pieces(window: str) -> Iterator[str]:
    """A very long line in pieces that part between words. Any other window is one piece."""
    start = 0
    while len(window) - start > _WINDOW_CHARS:
        limit = start + _WINDOW_CHARS
        end = max(window.rfind(gap, limit - 200, limit) for gap in " ,") + 1 or limit
        yield window[start:end]
        start = end
    yield window[start:]
