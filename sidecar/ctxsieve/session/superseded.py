"""Finds the reads and edits whose text a later look at the same file shows again."""

import re

from ctxsieve.actions import Verb, arguments_of
from ctxsieve.compaction.envelope import unwrap
from ctxsieve.session.folding import is_folded, result_of
from ctxsieve.session.state import SessionState
from ctxsieve.session.steps import ToolUse

_COVERED = 0.9
_GUTTER = re.compile(r"^[ \t]*+(?:\d++[\t→:|]|\+)?[ \t]*+", re.M)
_COMPARED = 50  # earlier exchanges with each file


def mark_superseded(state: SessionState) -> None:
    for step in state.steps[state.files.compared :]:
        if not step.complete and step is state.steps[-1]:
            return
        state.files.compared += 1
        for use in step.tool_uses if step.complete and not is_folded(state, step) else ():
            if len(use.files) == 1:
                earlier = state.files.by_file.setdefault(min(use.files), [])
                if use.action.reads or use.action.verb is Verb.WRITE:
                    _compare(state, earlier, use, step.number)
                earlier[:] = [use for use in earlier[-_COMPARED:] if use.superseded is None] + [use]


def _compare(state: SessionState, earlier: list[ToolUse], later: ToolUse, number: int) -> None:
    rewritten = later.action.verb is Verb.WRITE and not result_of(state, later)[1]
    shown = _lines(state, later) if earlier else frozenset()
    for use in earlier:
        same_path = later.action.writes == use.action.reads + use.action.writes
        lines = _lines(state, use)
        if (rewritten and same_path) or len(lines & shown) > _COVERED * len(lines):
            use.superseded, use.lines = number, None


def _lines(state: SessionState, use: ToolUse) -> frozenset[int]:
    if use.lines is None:
        if use.action.reads:
            text = unwrap(result_of(state, use)[0]).body
        else:
            arguments = arguments_of(use.call.text).items()
            new = (str(value) for key, value in arguments if not key.startswith("old"))
            text = max(new, key=len, default="")
        use.lines = frozenset(map(hash, _GUTTER.sub("", text).splitlines()))
    return use.lines
