"""What a goal asks for, as terms to look up in rows: `refunded`, `1.x`, `over 500`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

from ctxsieve.compaction import relevance, units
from ctxsieve.text.patterns import lazy_regex

_QUESTION = 500  # characters: a goal this short is a question, a longer one is a whole task
_BRIEF = 150  # characters
_MOST = 24  # terms
_SENTENCE_ASKED = lazy_regex(r"(?:^|(?<=[.!?] ))(?:[^\n.!?]|\.(?! )){1,300}\?(?!\S)", re.M)
_TOKEN = lazy_regex(r"\w(?:[\w.:@/*-]{0,100}[\w*])?")
_WILDCARD = lazy_regex(r"v?((?:\d+\.)+)[x*](?:\.[x*])?")
_STATUS_CLASS = lazy_regex(r"(\d)xx")
_ENDING = lazy_regex(r"(?<=\w{3})(?:ations?|ing|ie[sd]|e[ds]|(?<!s)s|[ey])$")
_DOUBLED = lazy_regex(r"(?<=\w{2})(\w)\1$")
_INFLECTED = r"\w?(?:e[dsr]?|s|ing|y|ie[sd]|ations?|ures?)"
_COMPARISON = lazy_regex(
    r"(?:\b(?:(?P<above>over|above|after|since|exceed\w*|at least|(?:more|greater|larger|bigger"
    r"|higher|longer|slower|later|newer) than)|under|below|before|at most|(?:less|fewer|smaller"
    r"|lower|shorter|faster|earlier|cheaper) than) |(?P<sign>>)=? ?|<=? ?)[$€£]?"
    r"(?P<limit>\d{4}-\d\d[\dT:-]*|-?\d[\d,]*(?:\.\d+)?)(?= ?(?P<unit>[a-zµ]*))",
    re.I,
)
_COMPARATIVE = lazy_regex(r"\b(?:than|exceed\w*|above|below|over|under)\b", re.I)
_INCLUSIVE = lazy_regex(r"at |since|[<>]=", re.I)
_NEGATION = lazy_regex(
    r"(?:\b(?:not|non|never|except|without|other than|outside)|n['’]t)\b[ -]([^,;?!]{1,60})", re.I
)
_SUPERLATIVE = lazy_regex(
    r"\b(?:(?:slow|fast|long|short|larg|bigg|small|high|low)est|max(?:imum)?|min(?:imum)?|peak"
    r"|worst|top \d+)\b",
    re.I,
)
_Ordered = TypeVar("_Ordered", float, str)
_TOP = lazy_regex(r"\b(?:top|bottom|first|last) (\d{1,2})\b|\b(\d{1,2}) (?:\w+est|most|least)\b")
_MONTHS = "january february march april may june july august september october november december"
_FILLER = """
a about after all also an and any are as at be been before but by can check could data did do does
each every file find fix for from get give had has have how i if in into is it its just line lines
list log logs look make many me more most much my need no not now of on one ones only or other our
out please row rows run see should show so some still table tell than that the their them then there
these they this those to up us use was we were what when where which who whose why will with would
yes you
"""
FILLER = frozenset(_FILLER.split())


@dataclass(frozen=True, slots=True)
class Term:
    label: str  # as the goal spells it
    needle: str  # in lower case; every match holds it, and it is faster to look for
    source: str  # of the pattern, which is compiled only once the needle is found
    is_version: bool = False

    @property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source)


@dataclass(frozen=True, slots=True)
class Comparison:
    above: bool
    inclusive: bool
    limit: str  # a number or an ISO date
    unit: str

    def holds(self, value: _Ordered, limit: _Ordered) -> bool:
        return self.inclusive if value == limit else (value > limit) == self.above

    def label(self, *, is_date: bool = False) -> str:
        or_equal = self.inclusive or (is_date and len(self.limit) >= len("2026-01-01"))
        sign = (">" if self.above else "<") + ("=" if or_equal else "")
        return f"{sign} {self.limit} {self.unit}".rstrip()


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    is_direct: bool  # the goal is brief or ends by asking, so its plain words are no accident
    terms: tuple[Term, ...]
    comparisons: tuple[Comparison, ...]
    stems: frozenset[str]
    top: int  # how many of the highest or lowest it asks for, if it says
    negated: frozenset[str]  # the labels of terms, as in "not paid"

    @property
    def wants_extremes(self) -> bool:
        return bool(_SUPERLATIVE.search(self.text))

    @property
    def wants_latest(self) -> bool:
        """Or the earliest."""
        return not self.stems.isdisjoint(("latest", "recent", "newest", "oldest", "earliest"))

    @property
    def compares_names(self) -> bool:
        return not self.comparisons and bool(_COMPARATIVE.search(self.text))

    @property
    def wants_sum(self) -> bool:
        return not self.stems.isdisjoint(("total", "sum", "altogether"))

    @property
    def wants_mean(self) -> bool:
        return not self.stems.isdisjoint(("averag", "avg", "mean"))

    @property
    def wants_duplicates(self) -> bool:
        return not self.stems.isdisjoint(("duplicat", "duplic", "twic", "repeat"))

    def position_in(self, text: str) -> int:
        """Where in `text` the first term stands, or 0."""
        lowered = text.lower()
        found = (term.pattern.search(text) for term in self.terms if term.needle in lowered)
        return min((match.start() for match in found if match), default=0)


@lru_cache(maxsize=16)
def question_in(goal: str) -> Question:
    """Of a whole task only the names count, and the sentences that ask something."""
    text = goal
    if len(goal) > _QUESTION:
        latest = goal.rstrip().rpartition("\n")[2]
        asked = _SENTENCE_ASKED.findall(goal[-4000:])[-2:]
        text = " ".join([*asked, latest] if len(latest) <= _QUESTION // 2 else asked)
    comparisons = tuple(map(_comparison, _COMPARISON.finditer(text)))
    top = _TOP.search(text.lower())
    tokens = _TOKEN.findall(_TOP.sub(" ", _COMPARISON.sub(" ", text)))
    terms: dict[str, Term] = {}
    names = sorted(relevance.names_in(_COMPARISON.sub(" ", goal) if comparisons else goal))
    for token in [*reversed(tokens), *names]:  # the latest words first
        for term in _terms(token):
            terms.setdefault(term.source, term)
    stems = frozenset(stem(word) for word in re.findall(r"[^\W_]+", text) if word not in FILLER)
    count = int(top[1] or top[2]) if top else 0
    is_direct = len(goal) <= _BRIEF or ("?" in goal[-3:] and bool(text))
    negated = frozenset(token for rest in _NEGATION.findall(text) for token in _telling(rest)[:2])
    found = tuple(terms.values())[:_MOST]
    return Question(text, is_direct, found, comparisons, stems, count, negated)


def _comparison(found: re.Match[str]) -> Comparison:
    return Comparison(
        above=bool(found["above"] or found["sign"]),
        inclusive=bool(_INCLUSIVE.match(found[0])),
        limit=found["limit"].replace(",", ""),
        unit=found["unit"] if units.is_known(found["unit"]) else "",
    )


def _telling(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token not in FILLER]


def stem(word: str) -> str:
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word.lower()))


def _terms(token: str) -> Iterator[Term]:
    lowered = token.lower()
    if version := _WILDCARD.fullmatch(lowered):
        pattern = rf"(?<![\d.]){re.escape(version[1])}[\dx*]"
        yield Term(token, version[1], pattern, is_version=True)
    elif status := _STATUS_CLASS.fullmatch(lowered):
        yield Term(token, status[1], rf"(?<![^\s\"=]){status[1]}\d\d(?![\w.:]| ?ms)")
    elif lowered == "zero":
        yield Term(token, "0", r"(?<![^\s\"=])0(?![\w.:-])")
    elif len(token) == 2 and token.isupper():  # US is a country, and "us" a filler
        yield Term(token, lowered, rf"(?<![A-Za-z]){token}(?![A-Za-z])")
    elif lowered in FILLER or len(token) < 2:
        return
    elif token.isalpha():
        root = stem(token)
        ending = "" if len(root) > 4 else rf"(?:{_INFLECTED})?(?!(?-i:[a-z]))"
        start = r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))"  # also within a camelCase name
        yield Term(token, root, f"(?i){start}{re.escape(root)}{ending}")
        if lowered in (months := _MONTHS.split()) and token != "may":
            number = f"-{months.index(lowered) + 1:02}"
            yield Term(token, number, rf"\d{{4}}{number}-\d")
    else:
        before = r"(?<![\d.:])" if token[0].isdigit() else r"(?<![a-z\d])"
        parts = re.split("[-_]", lowered)
        # The status 502 is not the time 502ms.
        after = r"(?!\d|\.[1-9]| ?[mµn]?s\b)" if token.isdigit() else r"(?!\d)"
        pattern = before + "[-_ ]".join(map(re.escape, parts)) + after
        yield Term(token, max(parts, key=len), f"(?i){pattern}")
