"""Inlay hints with tokens and cost, and the hover that gives their assumptions."""

import re
from collections.abc import Iterator
from itertools import groupby

from lsprotocol import types

from ctxsieve.cost.prices import dollars
from ctxsieve.editor.document import TYPICAL_RUN, DocumentAnalysis
from ctxsieve.editor.sizes import Size
from ctxsieve.lsp.editor.options import Options
from ctxsieve.lsp.editor.snapshot import Snapshot
from ctxsieve.text.figures import brief

_LONG_LINE = 64  # columns; after a longer line a hint may be off the screen, so it goes in front


def inlay_hints(
    page: Snapshot, analysis: DocumentAnalysis, options: Options, shown: types.Range
) -> list[types.InlayHint]:
    hints = []
    for size in _hinted(analysis, options):
        if shown.start.line <= size.line <= shown.end.line:
            line = page.line(size.line)
            is_long = len(line[: _LONG_LINE + 1].expandtabs(4)) > _LONG_LINE
            column = len(line) - len(line.lstrip()) if is_long else len(line)
            hints.append(
                types.InlayHint(
                    position=page.position(size.line, column),
                    label=_label(size, analysis),
                    tooltip=_explanation(size, analysis),
                    padding_left=True,
                    padding_right=True,
                )
            )
    return hints


def hover(analysis: DocumentAnalysis, options: Options, line: int) -> types.Hover | None:
    texts = [_explanation(s, analysis).value for s in _hinted(analysis, options) if s.line == line]
    return types.Hover(_markdown("\n\n---\n\n".join(texts))) if texts else None


def tokens(count: int, estimated: bool) -> str:
    return f"{'~' if estimated else ''}{brief(count)} {'token' if count == 1 else 'tokens'}"


def _hinted(analysis: DocumentAnalysis, options: Options) -> Iterator[Size]:
    sizes = analysis.sizes
    if sizes.file.tokens:
        yield sizes.file
    if analysis.rule:
        return
    for section in sizes.sections:
        if section.line and section.tokens >= options.hint_threshold:
            yield section
    for line, group in groupby(sorted(sizes.messages, key=_line), _line):
        first, *rest = messages = list(group)
        what = f"{len(messages)} messages" if rest else first.what
        yield Size(what, line, sum(message.tokens for message in messages))


def _line(size: Size) -> int:
    return size.line


def _label(size: Size, analysis: DocumentAnalysis) -> str:
    count = tokens(size.tokens, analysis.estimated)
    if analysis.rule:
        return f"private: {count} withheld"
    named = "" if size.what in ("function", "class", "section") else f"{size.what}: "
    return f"{named}{count} · {dollars(analysis.once(size.tokens), analysis.cost_estimated)}"


def _explanation(size: Size, analysis: DocumentAnalysis) -> types.MarkupContent:
    about = "\\~" if analysis.estimated else ""
    model = _literal(analysis.model)
    lines = [f"**{size.what.capitalize()}: {about}{size.tokens:,} tokens**", ""]
    if analysis.rule:
        lines += ["It is withheld from agents that go through ctxsieve. If it were sent:", ""]
    if price := analysis.price:
        once = dollars(analysis.once(size.tokens), analysis.cost_estimated)
        run = dollars(analysis.over_a_run(size.tokens), estimated=True)
        charger = model
        if price.estimated_from:
            charger = f"{model} has no listed price, so this is estimated from "
            charger += f"{_literal(price.estimated_from)}, which"
        lines += [
            f"- {_literal(once)} to send once",
            f"- {_literal(run)} to keep in context for {TYPICAL_RUN} requests, with caching",
            "",
            f"{charger} charges {_rate(price.input)} per million input tokens,  ",
            f"{_rate(price.cache_write)} to cache and {_rate(price.cache_read)} to reread them.",
        ]
    else:
        lines.append(f"{model} is unpriced. Add it under `[prices]` in `.ctxsieve.toml`.")
    if analysis.factor != 1:
        lines += ["", f"Its tokenizer makes about {analysis.factor:g} times as many as OpenAI's."]
    return _markdown("\n".join(lines))


def _rate(price: float) -> str:
    return f"\\${price:.2f}" if round(price, 2) == price else f"\\${price:g}"


def _literal(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>()~$&|:@#!]", r"\\\g<0>", " ".join(text.split()))


def _markdown(text: str) -> types.MarkupContent:
    return types.MarkupContent(types.MarkupKind.Markdown, text)
