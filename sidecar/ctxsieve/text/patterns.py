"""Regular expressions that compile when first used.

There are hundreds, a command uses few of them, and compiling them all takes a fifth of a second.
"""

import re
from typing import Any, AnyStr, cast


class LazyRegex:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self._source: tuple[Any, int] = pattern, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(*self._source), name)
        setattr(self, name, value)  # from now on it is found without coming here
        return value


def lazy_regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """For a module's constants. Call its methods: the functions of `re` do not take it."""
    return cast("re.Pattern[AnyStr]", LazyRegex(pattern, flags))
