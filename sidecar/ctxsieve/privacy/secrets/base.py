"""What a recognizer is, and what it reports."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Secret:
    """`text[start:end]` is the secret as spelled there, without its quotes."""

    start: int
    end: int
    kind: str


class Match(Protocol):
    lastindex: int  # the group that took part, in a pattern that has any

    def span(self, group: int = 0) -> tuple[int, int]: ...


Range = tuple[int, int]
Reader = Callable[[str, Iterator[Match]], Iterable[Secret]]


@dataclass(frozen=True, slots=True)
class Recognizer:
    """An RE2 pattern that finds candidates, and a reader that decides on them.

    The pattern sees every non-ASCII character as `?`. The reader gets the real text and all the
    matches in order, and must do a bounded amount of work for each character.

    `cue` is a simpler pattern that matches wherever `pattern` does. It stands in for one that
    begins with a character class or spans many words: those multiply the states of the automaton
    that all of them share, and building states is most of the cost of the first few megabytes.
    """

    pattern: str
    read: Reader
    cue: str = ""


def captured(kind: str, pattern: str, accept: Callable[[str], bool], cue: str = "") -> Recognizer:
    """A recognizer whose secret is group 1 of its pattern, when `accept` agrees."""

    def read(text: str, matches: Iterator[Match]) -> Iterator[Secret]:
        for match in matches:
            start, end = match.span(1)
            if accept(text[start:end]):
                yield Secret(start, end, kind)

    return Recognizer(pattern, read, cue)


# Pattern parts that also match inside a JSON string, however deeply it is nested.
QUOTE = r"""(?:\\*["'`])"""
BLANK = r"(?:[ \t]|\\+t)"
BREAK = r"(?:\r?\n|(?:\\+r)?\\+n)"
