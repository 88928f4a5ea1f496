"""The terms by which a goal is matched to code and prose."""

import re
from collections import Counter
from functools import lru_cache
from itertools import chain, pairwise

from ctxsieve.text.patterns import lazy_regex

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, kana, Han, Hangul
_UNSPACED_RUN = lazy_regex(f"[{_UNSPACED}]+")
_SURROGATE = lazy_regex("[\ud800-\udfff]")
_FILLERS = (
    "a about all also an and any are as at be been but by can could did do does for from had has "
    "have how i if in into is it its just let me my no not now of on or our please s should so t "
    "that the their them then there these they this to us was we were what when where which who "
    "why will with would you your"
)
FILLER = frozenset(_FILLERS.split())

_NAME = lazy_regex(r"\w+")
_BETWEEN_NAMES = {code: " " for code in range(128) if not _NAME.match(chr(code))}
_PART = lazy_regex(r"[A-Z]+(?![a-z])|[A-Z]?[^\WA-Z\d_]+|\d+")
_PLURAL = lazy_regex(r"(?<=\w\w[^sui])s$")
_ENDING = lazy_regex(r"(?<=\w{3})(?:ation|ing|ion|ed|er|or|ly|ie|e|y)$")
_LONGEST_NAME = 60
_GOAL_CHARACTERS = 4000  # from each end: a long goal says most in its first words and its latest
_LATER_WEIGHT = 0.6  # of the words after a goal's first line


def spaced(text: str) -> str:
    """Scripts without spaces are matched by pairs of characters."""
    if text.isascii():
        return text
    return _UNSPACED_RUN.sub(_pairs, _SURROGATE.sub(" ", text))


def _pairs(found: re.Match[str]) -> str:
    run = found[0]
    return f" {' '.join(run[at : at + 2] for at in range(max(len(run) - 1, 1)))} "


def terms_in(text: str) -> Counter[str]:
    """`retryLimits` counts as "retry", as "limit", and as the two joined."""
    return Counter(chain.from_iterable(map(_terms_of, _names(text))))


def distinct_terms(text: str) -> list[str]:
    """For a short text such as a path, at a fraction of the cost of counting."""
    return list(dict.fromkeys(chain.from_iterable(map(_terms_of, _names(text)))))


def goal_terms(goal: str) -> dict[str, float]:
    """Each with its weight. Neighbours are joined too, so "retry limit" finds `retry_limit`."""
    if len(goal) > 2 * _GOAL_CHARACTERS:
        goal = f"{goal[:_GOAL_CHARACTERS]} {goal[-_GOAL_CHARACTERS:]}"
    first, _, rest = goal.strip().partition("\n")
    weights: dict[str, float] = {}
    for text, weight in ((first, 1.0), (rest, _LATER_WEIGHT)):
        names = [_terms_of(name) for name in _names(text)]
        joined = [left[-1] + right[-1] for left, right in pairwise(names) if left and right]
        for term in dict.fromkeys([*(term for name in names for term in name), *joined]):
            weights[term] = weights.get(term, 0) + weight
    return weights


def _names(text: str) -> list[str]:
    if text.isascii():  # several times as fast as the pattern
        return text.translate(_BETWEEN_NAMES).split()
    return _NAME.findall(spaced(text))


@lru_cache(maxsize=50_000)
def _terms_of(name: str) -> tuple[str, ...]:
    """The term for the whole name comes last."""
    if len(name) > _LONGEST_NAME:
        return ()
    words = [word.lower() for word in _PART.findall(name)]
    stems = [_stem(word) for word in words if word not in FILLER]
    return (*stems, "".join(map(_stem, words))) if len(words) > 1 else tuple(stems)


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    if not word.isalpha():
        return word
    if word.endswith("s"):
        word = _PLURAL.sub("", word)
    word, endings = _ENDING.subn("", word)
    if endings:
        word = _ENDING.sub("", word)
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word
