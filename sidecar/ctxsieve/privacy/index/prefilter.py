"""Tells quickly whether a text can hold any known value.

Each value leaves a seed of 15 squashed bytes. Wherever a seed stands, it covers one of the
squashed text's aligned 8-byte words, so any number of seeds costs one set lookup per word.
"""

from collections.abc import Collection, Iterable
from itertools import groupby
from typing import Any

import re2

from ctxsieve.privacy.index.normalized import SPELT_SIGNS
from ctxsieve.text.encoding import to_bytes

SEED = 15

_BULK = 16_000_000  # characters, after which an automaton repays the time it takes to build
_MOST_COMPILED = 4000
_COMPILED_BYTES = 9
# Everything that squashing removes, but for what is rare enough to be a cue by itself.
_GAP = rb"(?:[\x00-/:-@\[-`{-\x7f]|\\[nrt]|\xe2[\x80-\x9f][\x80-\xbf])*"
_RARE_GAP = b"|".join([rb"\x1b", *(spelling.pattern for spelling in SPELT_SIGNS.values())])


class NgramPrefilter:
    def __init__(self, other_cue: bytes) -> None:
        """`other_cue` is one more RE2 pattern, which gets a free ride on the automaton."""
        self.words: set[int] = set()
        self._other_cue = other_cue
        self._heads: set[bytes] = set()
        self._automaton = _compiled(other_cue, ()), 0  # with the number of heads that it knows
        self._read = 0

    def add(self, seed: bytes) -> list[int]:
        """Returns the words that may stand for it."""
        words = memoryview(b"".join([seed[at : at + 8] for at in range(8)])).cast("Q").tolist()
        self.words.update(words)
        if len(self._heads) <= _MOST_COMPILED:
            self._heads.add(seed[:_COMPILED_BYTES])
        return words

    def screen(self, text: str) -> tuple[bool, bool]:
        """Whether the text may hold a seed, and the other cue. In bulk, this saves squashing it."""
        automaton, known = self._automaton
        matched = automaton.Match(to_bytes(text)) or ()
        if known == len(self._heads):
            return 1 in matched, 0 in matched
        self._read += len(text)
        if self._read > _BULK and len(self._heads) <= _MOST_COMPILED:
            heads = self._heads.copy()
            self._automaton, self._read = (_compiled(self._other_cue, heads), len(heads)), 0
        return True, 0 in matched


def _compiled(other_cue: bytes, heads: Collection[bytes]) -> Any:
    options = re2.Options()
    options.encoding, options.max_mem = re2.Options.Encoding.LATIN1, 128 << 20
    automaton = re2.Set.SearchSet(options)
    automaton.Add(other_cue)
    if heads:
        automaton.Add(b"%b|%b" % (_RARE_GAP, _tree(sorted(heads))))
    automaton.Compile()
    return automaton


def _tree(heads: Iterable[bytes]) -> bytes:
    """A pattern in which common beginnings stand once, which keeps the automaton's states small."""
    branches = []
    for first, alike in groupby(heads, lambda head: head[0]):
        rests = [head[1:] for head in alike]
        branches.append(rb"\x%02x" % first + (_GAP + _tree(rests) if rests[0] else b""))
    return b"(?:%b)" % b"|".join(branches)
