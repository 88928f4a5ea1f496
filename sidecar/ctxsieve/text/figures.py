"""How counts are shown to a person. Money is `cost.dollars`."""


def counted(count: float, noun: str) -> str:
    return f"{count:,.12g} {noun}{'s' * (count != 1)}"


def brief(count: float) -> str:
    """Such as `850`, `7.3k` or `120M`."""
    for size, unit in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if count >= size * 0.9995:
            return f"{count / size:.{1 if count < 100 * size else 0}f}{unit}"
    return f"{count:.0f}"
