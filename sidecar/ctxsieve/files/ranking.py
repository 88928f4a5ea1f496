"""How much each file, and each passage of the best files, bears on a goal.

Text is matched by BM25. But the code that a task must change often holds none of the task's words,
so a passage also gains from its file: from the file's own match, its path, the best match in its
folder, and the files that import it. Each of these is a share of the best, from 0 to 1, and their
weighted sum is read as log-odds. The weights are rounded from a fit to half of the commits in
`tests/benchmarks/bench_bundles.py`.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ctxsieve.files.passages import Passage
from ctxsieve.text.file_kinds import is_prose, is_test
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.text.terms import distinct_terms, goal_terms, terms_in

_SATURATION = 1.2  # BM25's k1
_FILE_LENGTH, _PASSAGE_LENGTH = 0.75, 0.5  # BM25's b
_PASSAGE_TERMS = 80  # in a typical passage
_IN_HEADING = 2  # extra counts for a term of a function's name or a section's title

_FILE, _PATH, _FOLDER = 2.2, 1.6, 1.9
_IMPORTER, _SHARED = 1.7, -0.5  # what nearly every file imports is seldom the subject
_SIZE, _SMALL, _LARGE = -0.8, 250, 2000  # a match says less about each line of a large file
_BEST_PASSAGE = 1.0
_PASSAGE = 1.5
_ANSWER, _FILE_IN_ANSWER = 6.0, 0.2
_ASIDE = 0.5  # the share of their match that tests and prose keep, unless the goal is about them
_CODE_FOR_USERS = 0.7  # and the share that code keeps, for a question about using it

_HOW_TO = lazy_regex(r"(?:(?:how|where) (?:do|can|should)|can) (?:i|we|you)\b|how to\b", re.I)
_QUESTION = lazy_regex(r"(?:how|what|why|where|when|which|who|explain)\b|.*\?\s*$", re.I)
_FAILURE = lazy_regex(r"(?:error|exception|traceback|fatal|panic|failed)\b", re.I)
_ABOUT_PROSE = lazy_regex(r"\b(?:docs?|documentation|readme|changelog|guide|manual)\b|\.md\b", re.I)
_ABOUT_TESTS = lazy_regex(r"\b(?:tests|(?:a|the|failing|flaky) test|specs)\b|test_|_test\b", re.I)


class Matches(NamedTuple):
    """What the index knows of one file, for one goal."""

    length: int  # in terms
    counts: Mapping[str, int]  # of the goal's terms


class FileScore(NamedTuple):
    match: float  # of its own text and path; 0 when they hold no term of the goal
    odds: float  # 0 when nothing in its folder matches either


class Ranker:
    def __init__(self, goal: str) -> None:
        self.terms = goal_terms(goal)
        self._weights = self.terms
        subject = goal.strip().partition("\n")[0]
        self._is_question = bool(_QUESTION.match(subject))
        self._wants_prose = self._is_question or bool(_ABOUT_PROSE.search(subject))
        self._is_how_to = bool(_HOW_TO.match(subject))
        self._wants_tests = bool(_ABOUT_TESTS.search(subject))

    def score_files(self, names: Sequence[str], matches: Sequence[Matches]) -> list[FileScore]:
        """It also learns how rare each term is, so call it first."""
        in_paths = [[t for t in distinct_terms(name) if t in self.terms] for name in names]
        spread = Counter(
            term
            for found, in_path in zip(matches, in_paths, strict=True)
            for term in {*found.counts, *in_path}
        )
        self._weights = {
            term: self.terms[term] * math.log(1 + (len(names) - files + 0.5) / (files + 0.5))
            for term, files in spread.items()
        }
        average = sum(found.length for found in matches) / max(len(matches), 1) or 1
        paths = [sum(self._weights[term] for term in in_path) for in_path in in_paths]
        raw = [
            self._bm25(found.counts, found.length / average, _FILE_LENGTH) + path
            for found, path in zip(matches, paths, strict=True)
        ]
        priors = [self.prior(name) for name in names]
        best = max((score * prior for score, prior in zip(raw, priors, strict=True)), default=0)
        if not best:
            return [FileScore(0, 0)] * len(names)
        own = [score * prior / best for score, prior in zip(raw, priors, strict=True)]
        rarest = max(self._weights.values())
        scores = []
        for n, beside in enumerate(_best_beside(names, own)):
            size = math.log(min(max(matches[n].length, _SMALL), _LARGE) / _SMALL)
            evidence = _FILE * own[n] + _PATH * min(paths[n] / rarest, 1.5) + _FOLDER * beside
            odds = math.exp(evidence + _SIZE * size) * priors[n] if evidence else 0
            scores.append(FileScore(min(raw[n] / best, 1), odds))
        return scores

    def score_passage(self, lines: Sequence[str], passage: Passage) -> float:
        terms = terms_in("".join(lines[passage.start : passage.end]))
        length = terms.total() / _PASSAGE_TERMS
        if passage.context:
            terms.update(terms_in("".join(lines[number] for number in passage.context)))
        if passage.heading is not None:
            terms.update(terms_in(lines[passage.heading] * _IN_HEADING))
        counts = {term: terms[term] for term in sorted(self._weights.keys() & terms.keys())}
        return self._bm25(counts, length, _PASSAGE_LENGTH)

    def score_failure(self, lines: Sequence[str], passage: Passage) -> float:
        """In a log, a failure counts like the goal's rarest term, whatever the goal's words."""
        failed = _FAILURE.search("".join(lines[passage.start : passage.end]))
        return max(self._weights.values(), default=1) if failed else 0

    def passage_odds(self, file_odds: float, best_in_file: float, own: float) -> float:
        """The two scores are shares of the best passage's."""
        if self._is_question:  # it wants the passage that answers, wherever that stands
            return math.pow(file_odds, _FILE_IN_ANSWER) * math.exp(_ANSWER * own)
        return file_odds * math.exp(_BEST_PASSAGE * best_in_file + _PASSAGE * own)

    def prior(self, name: str) -> float:
        if is_test(name):
            return 1 if self._wants_tests else _ASIDE
        if is_prose(name):
            return 1 if self._wants_prose else _ASIDE
        return _CODE_FOR_USERS if self._is_how_to else 1

    def _bm25(self, counts: Mapping[str, int], length: float, by_length: float) -> float:
        half = _SATURATION * (1 - by_length + by_length * length)
        return sum(self._weights[term] * count / (count + half) for term, count in counts.items())


def with_importers(score: FileScore, importers: Sequence[FileScore]) -> float:
    """A file's odds, given the files that import it."""
    best = max((importer.match for importer in importers), default=0)
    odds = score.odds or (1 if best else 0)
    return odds * math.exp(_IMPORTER * best + _SHARED * math.log(1 + len(importers)))


def _best_beside(names: Sequence[str], scores: Sequence[float]) -> list[float]:
    """For each file, the best score among the others in its folder."""
    folders = [name.rpartition("/")[0] for name in names]
    top: dict[str, list[float]] = defaultdict(lambda: [0, 0])
    for folder, score in zip(folders, scores, strict=True):
        top[folder] = sorted([*top[folder], score])[1:]
    return [
        top[folder][0] if score == top[folder][1] else top[folder][1]
        for folder, score in zip(folders, scores, strict=True)
    ]
