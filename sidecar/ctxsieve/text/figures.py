"""How counts are shown to a person. Money is `cost.dollars`."""

from collections.abc import Sequence
from itertools import groupby


def counted(count: float, noun: str) -> str:
    return f"{count:,.12g} {noun}{'s' * (count != 1)}"


def brief(count: float) -> str:
    """Such as `850`, `7.3k` or `120M`."""
    for size, unit in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if count >= size * 0.9995:
            return f"{count / size:.{1 if count < 100 * size else 0}f}{unit}"
    return f"{count:.0f}"


def spans(numbers: Sequence[int]) -> str:
    """Such as `3-5, 9`. The numbers are in order."""
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda it: it[1] - it[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
