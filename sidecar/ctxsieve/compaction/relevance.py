"""How much a piece of text bears on the goal."""

import math
from collections import Counter
from functools import lru_cache

from ctxsieve.text.patterns import lazy_regex

_WORD = lazy_regex(r"[^\W_]{2,40}")
_TOKEN = lazy_regex(r"[\w./-]{4,}")
_CODE_LIKE = lazy_regex(r"[a-z][A-Z]|[A-Za-z\d][_.][A-Za-z]|[A-Za-z][_-]?\d|^\d+$")
_ENDING = lazy_regex(r"(?<=\w{3})(?:ations?|ings?|ers?|e[ds]|s|e)$")
_FILLER = lazy_regex(
    r"about|an|and|are|as|at|be|by|can|did|do|does|for|from|has|have|how|in|is|it|its|me|of|on|or"
    r"|that|the|their|this|to|was|were|what|when|where|which|who|why|with"
)
_SEPARATORS = str.maketrans(dict.fromkeys("/\\:;,()[]{}<>=\"'`#*&|!?@", " "))
_READ = 20_000  # characters of a goal, half from each end


@lru_cache(maxsize=16)
def names_in(goal: str) -> frozenset[str]:
    """The identifiers, file names and numbers in a goal."""
    tokens = (token.rpartition("/")[2].strip(".-") for token in _TOKEN.findall(_ends(goal)))
    return frozenset(token for token in tokens if len(token) > 3 and _CODE_LIKE.search(token))


def naming(texts: list[str], goal: str, limit: int = 12) -> list[int]:
    """The texts that name something in the goal. A name that most of them hold tells nothing."""
    names = names_in(goal)
    holders: dict[str, list[int]] = {}
    for index, text in enumerate(texts if names else ()):
        for name in names.intersection(_parts(text)):
            holders.setdefault(name, []).append(index)
    rare = sorted((len(found), found) for found in holders.values() if len(found) <= limit)
    return list(dict.fromkeys(index for _, found in rare for index in found))[:limit]


def scores(texts: list[str], goal: str) -> list[float]:
    """BM25 of each text for the goal's words."""
    wanted = _stems_of_goal(goal)
    if not wanted or not texts:
        return [0.0] * len(texts)
    stems = (map(_stem, _WORD.findall(text[:_READ].lower())) for text in texts)
    found = [Counter(stem for stem in each if stem in wanted) for each in stems]
    spread = Counter(stem for counts in found for stem in counts)
    weight = {s: math.log(1 + (len(texts) - n + 0.5) / (n + 0.5)) for s, n in spread.items()}
    average = sum(map(len, texts)) / len(texts) or 1
    return [
        sum(weight[s] * n / (n + 0.8 + 0.2 * len(text) / average) for s, n in counts.items())
        for text, counts in zip(texts, found, strict=True)
    ]


def _parts(text: str) -> list[str]:
    dotted = text[:1000].translate(_SEPARATORS)
    return dotted.split() + dotted.replace(".", " ").split()


def _ends(goal: str) -> str:
    return goal if len(goal) <= _READ else f"{goal[: _READ // 2]} {goal[-_READ // 2 :]}"


@lru_cache(maxsize=16)
def _stems_of_goal(goal: str) -> frozenset[str]:
    words = _WORD.findall(_ends(goal).lower())
    return frozenset(_stem(word) for word in words if not _FILLER.fullmatch(word))


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    return _ENDING.sub("", word)
