"""What the bulk of a log held: its most common kinds of line, each with its values counted."""

from collections import Counter

from ctxsieve.compaction.columns import Column, describe
from ctxsieve.compaction.draft import Draft
from ctxsieve.compaction.log_groups import are_records

_BULK = 100  # lines of one kind
_KINDS, _WORDS = 3, 24
_MOST = 100_000  # lines


def summarize(draft: Draft, texts: list[str]) -> None:
    """Lines of as many words are mostly of one kind, so their words line up as columns."""
    if len(texts) > _MOST or not are_records(texts):
        return
    lengths = [len(text.split(None, _WORDS)) for text in texts]
    for length, count in Counter(lengths).most_common(_KINDS):
        if count < max(_BULK, len(texts) / 20) or not 1 < length <= _WORDS:
            continue
        columns = [Column("") for _ in range(length)]
        alike = (text for text, words in zip(texts, lengths, strict=True) if words == length)
        for row, text in enumerate(alike):
            for column, word in zip(columns, text.split(), strict=True):
                column.rows.setdefault(word, []).append(row)
        words = list(map(_described, columns))
        if words.count("*") * 2 <= length and sum(map(len, words)) + length < 320:
            draft.summarize(f"{count} lines in all are like", [" ".join(words)])


def _described(column: Column) -> str:
    first = next(iter(column.rows))
    if len(column.rows) == 1:
        return first if len(first) <= 60 else "*"
    name, equals, _ = first.partition("=")
    if equals and all(word.startswith(f"{name}=") for word in column.rows):
        values = {word.partition("=")[2]: rows for word, rows in column.rows.items()}
        return f"{name}={_varying(Column(name, values))}"
    return _varying(column)


def _varying(column: Column) -> str:
    said = describe(column)
    return f"{{{said}}}" if 0 < len(said) <= 120 and not said.endswith(" values") else "*"
