"""Finds the reads and edits whose text a later look at the same file shows again."""

import re

from ctxsieve.core.actions import Verb, arguments_of
from ctxsieve.core.compaction.envelope import unwrap
from ctxsieve.core.history.folding import is_folded, result_of
from ctxsieve.core.history.history import History
from ctxsieve.core.history.steps import Exchange

_COVERED = 0.9
_GUTTER = re.compile(r"^[ \t]*+(?:\d++[\t→:|]|\+)?[ \t]*+", re.M)
_COMPARED = 50  # earlier exchanges with each file


def mark_superseded(history: History) -> None:
    for step in history.steps[history.compared :]:
        if not step.complete and step is history.steps[-1]:
            return
        history.compared += 1
        for exchange in step.exchanges if step.complete and not is_folded(history, step) else ():
            if len(exchange.files) == 1:
                earlier = history.by_file.setdefault(min(exchange.files), [])
                if exchange.action.reads or exchange.action.verb is Verb.WRITE:
                    _compare(history, earlier, exchange, step.number)
                earlier[:] = [e for e in earlier[-_COMPARED:] if e.superseded is None] + [exchange]


def _compare(history: History, earlier: list[Exchange], later: Exchange, number: int) -> None:
    rewritten = later.action.verb is Verb.WRITE and not result_of(history, later)[1]
    shown = _lines(history, later) if earlier else frozenset()
    for exchange in earlier:
        same_path = later.action.writes == exchange.action.reads + exchange.action.writes
        lines = _lines(history, exchange)
        if (rewritten and same_path) or len(lines & shown) > _COVERED * len(lines):
            exchange.superseded, exchange.lines = number, None


def _lines(history: History, exchange: Exchange) -> frozenset[int]:
    if exchange.lines is None:
        if exchange.action.reads:
            text = unwrap(result_of(history, exchange)[0]).body
        else:
            arguments = arguments_of(exchange.call.text).items()
            new = (str(value) for key, value in arguments if not key.startswith("old"))
            text = max(new, key=len, default="")
        exchange.lines = frozenset(map(hash, _GUTTER.sub("", text).splitlines()))
    return exchange.lines
