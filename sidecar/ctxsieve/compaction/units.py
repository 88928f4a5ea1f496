"""Units of time and size, so that 1.2s can be compared with 300ms."""

_SECONDS = {
    "ns": 1e-9,
    "us µs": 1e-6,
    "ms millis millisecond milliseconds": 1e-3,
    "s sec secs second seconds": 1,
    "min mins minute minutes": 60,
    "h hour hours": 3600,
    "d day days": 86_400,
}
_BYTES = {
    "b byte bytes": 1,
    "kb": 1e3,
    "mb": 1e6,
    "gb": 1e9,
    "tb": 1e12,
    "k ki kib": 2**10,
    "mi mib": 2**20,
    "g gi gib": 2**30,
    "t ti tib": 2**40,
}
_UNITS = {
    name: (dimension, size)
    for dimension, table in (("time", _SECONDS), ("size", _BYTES))
    for names, size in table.items()
    for name in names.split()
}
_BY_CASE = {"m": _UNITS["min"], "M": _UNITS["mib"]}


def is_known(unit: str) -> bool:
    return unit in _BY_CASE or unit.lower() in _UNITS


def dimension(unit: str) -> str:
    """`time`, `size`, or else the unit itself."""
    return _measure(unit)[0]


def ratio(unit: str, other: str) -> float | None:
    """How many of `other` make one `unit`, if they measure the same thing."""
    (kind, size), (other_kind, other_size) = _measure(unit), _measure(other)
    return size / other_size if kind == other_kind else None


def _measure(unit: str) -> tuple[str, float]:
    return _BY_CASE.get(unit) or _UNITS.get(unit.lower(), (unit, 1))
