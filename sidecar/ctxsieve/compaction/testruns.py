"""Reads the verdict of a test run from its runner's own summary."""

import re
from collections import Counter
from dataclasses import dataclass

from ctxsieve.text.patterns import lazy_regex

_WORDS = {
    **dict.fromkeys(("failed", "fail", "failing", "failures", "unexpected successes"), "failed"),
    **dict.fromkeys(("error", "errors"), "errors"),
    **dict.fromkeys(("passed", "pass", "passing"), "passed"),
    **dict.fromkeys(("skipped", "skip", "ignored", "pending", "todo"), "skipped"),
    **dict.fromkeys(("xfailed", "expected failures"), "xfailed"),
    **dict.fromkeys(("warning", "warnings"), "warnings"),
    "xpassed": "xpassed",
    "deselected": "deselected",
    **dict.fromkeys(("cancelled", "interrupted"), "cancelled"),
}
_COUNT = lazy_regex(rf"(\d{{1,9}}) ({'|'.join(_WORDS)})\b")
# One row for each runner: the line that holds its counts.
_SUMMARIES = (
    r"=* ?(?:\d+ [a-z]+(?:, )?){1,9} in [\d.]+ ?s",  # pytest
    r" *Tests:? +\d+ (?:failed|passed|skipped|todo)",  # Jest, Vitest
    r"test result: (?:ok|FAILED)\. ",  # cargo
    r" +\d+ (?:pass|fail|skip|passing|failing|pending)(?: \(\w+\))?\r?$",  # Bun, Mocha
)
# Runners that name their counts in a set order, or give only a total.
_NAMED_SUMMARIES = tuple(
    lazy_regex(f"\n{row}", re.M)
    for row in (
        r"(?:\[\w+\] )?Tests run: (?P<total>\d+), Failures: (?P<failed>\d+), "  # Maven
        r"Errors: (?P<errors>\d+), Skipped: (?P<skipped>\d+)(?:, Flakes: \d+)?\r?$",
        r"(?P<total>\d+) tests? completed(?:, (?P<failed>\d+) failed)?"  # Gradle
        r"(?:, (?P<skipped>\d+) skipped)?",
        r"(?:Passed|Failed)! +- Failed: +(?P<failed>\d+), Passed: +\d+, "  # dotnet test
        r"Skipped: +(?P<skipped>\d+), Total: +(?P<total>\d+)",
        r"Total tests: (?P<total>\d+)(?:\s+Passed: \d+)?(?:\s+Failed: (?P<failed>\d+))?"
        r"(?:\s+Skipped: (?P<skipped>\d+))?",
        r"Test summary: total: (?P<total>\d+)[,;] failed: (?P<failed>\d+)[,;] succeeded: \d+[,;] "
        r"skipped: (?P<skipped>\d+)",
        r"(?P<total>\d+) examples?, (?P<failed>\d+) failures?"  # RSpec
        r"(?:, (?P<skipped>\d+) pending)?(?:, (?P<outside>\d+) errors? occurred)?",
        r"OK \((?P<total>\d+) tests?, \d+ assertions?\)",  # PHPUnit
        r"Tests: (?P<total>\d+), Assertions: \d+(?:, Errors: (?P<errors>\d+))?"
        r"(?:, Failures: (?P<failed>\d+))?(?:[^\n]*Skipped: (?P<skipped>\d+))?",
    )
)
_PLAYWRIGHT = lazy_regex(
    r"\n  (\d{1,9}) (failed|passed|skipped|interrupted)(?: \(\S+\))?\r?$", re.M
)
_GRADLE_TEST = lazy_regex(r"\n\S[^\n]* > [^\n]* (PASSED|SKIPPED)\b")
_SUMMARY = lazy_regex(f"\n((?:{'|'.join(_SUMMARIES)})[^\n]*)", re.M)
_BROKEN_SUITES = lazy_regex(r"\n *(?:Test Suites:|Test Files|Errors) +(\d{1,9}) (?:failed|error)")
_UNITTEST = lazy_regex(r"\nRan (\d{1,9}) tests? in [\d.]+s\s+(OK|FAILED)(?: \(([^\n]*)\))?")
_NODE = lazy_regex(r"\n[#ℹ] (pass|fail|skipped|cancelled) (\d{1,9})\b")
_GO_TEST = lazy_regex(r"\n--- (PASS|FAIL|SKIP): ")
_GO_PACKAGE = lazy_regex(r"\n(ok|FAIL) *\t\S+[\t ](?:[\d.]+s|\(cached\)|\[\w+ failed\])([^\n]*)")
_INTERRUPTED = lazy_regex(r"\n!+ (?:KeyboardInterrupt|_pytest\.outcomes\.Exit|Interrupted)\b")
# What a runner prints last: its summary, or the bookkeeping after it.
_CLOSING = lazy_regex(
    "|".join(_SUMMARIES) + r"|OK(?: \(.*\))?$|ok *\t|\? +\t|[#ℹ] duration_ms |Ran (?:all|\d+) test"
    r"|Time: | +Duration |Done in [\d.]+m?s"
)
# pytest and cargo hide what passing tests print, Jest and Vitest label it, others mix it in.
_CONSOLE = lazy_regex(r"\n(?: +console\.\w+\n|std(?:out|err) \| )")
_UNCAPTURED = lazy_regex(r"\nRan \d+ tests? | passing \(|\n[#ℹ] pass ")
_UNEXPECTED = lazy_regex(
    r"\n(?![.\-s]*$|.* \.\.\. (?:ok|skipped.*)$|Ran \d|OK|PASS|ok\s|\?\s| *(?:===|---) [A-Z]"
    r"| *[✓✔>$] |\(pass\)| +\d+ \w+|bun test|\S+:$|[#ℹ] (?:Subtest|\w+ [\d.]+$)|TAP |1\.\.\d"
    r"| +(?:---$|\.\.\.$|duration_ms: |type: ))",
    re.M,
)


@dataclass(frozen=True, slots=True)
class Verdict:
    failed: bool
    passed: bool  # something ran, and nothing failed
    summary: str
    quiet: bool  # the tests themselves printed nothing


def verdict_of(output: str) -> Verdict | None:
    """Returns None when the output holds no runner's summary. Several summaries add up."""
    text = "\n" + output
    counts: Counter[str] = Counter()
    for line in _SUMMARY.findall(text):
        for number, word in _COUNT.findall(line):
            counts[_WORDS[word]] += int(number)
    for word, number in _NODE.findall(text):
        counts[_WORDS[word]] += int(number)
    for ran, result, details in _UNITTEST.findall(text):
        counts.update(_unittest(int(ran), result, details))
    if packages := _GO_PACKAGE.findall(text):
        counts.update(_WORDS[word.lower()] for word in _GO_TEST.findall(text))
        counts["packages failed"] = sum(result == "FAIL" for result, _ in packages)
        counts["packages ok"] = sum(r == "ok" and "no tests" not in rest for r, rest in packages)
    counts.update(mixed_in := _other_runners(text))
    if not counts["failed"] and (broken := sum(map(int, _BROKEN_SUITES.findall(text)))):
        counts["errors"] += broken
    if not counts:
        return None
    order = dict.fromkeys([*_WORDS.values(), "packages failed", "packages ok"])
    summary = ", ".join(_phrase(counts[word], word) for word in order if counts[word])
    failed = any(counts[word] for word in ("failed", "errors", "cancelled", "packages failed"))
    if not failed and _INTERRUPTED.search(text):
        failed, summary = True, f"interrupted after {summary or 'no tests'}"
    passed = not failed and bool(counts["passed"] or counts["packages ok"])
    uncaptured = bool(packages or _UNCAPTURED.search(text[-300:]))
    quiet = passed and not mixed_in and not (_UNEXPECTED if uncaptured else _CONSOLE).search(text)
    return Verdict(failed, passed, summary or "no tests ran", quiet)


def _other_runners(text: str) -> Counter[str]:
    """The counts of runners among whose lines a test's own output cannot be told."""
    counts: Counter[str] = Counter()
    for summary in _NAMED_SUMMARIES:
        for found in summary.finditer(text):
            named = {word: int(number[:9]) for word, number in found.groupdict("0").items()}
            counts["errors"] += named.pop("outside", 0)
            total = named.pop("total")
            counts.update(named, passed=max(total - sum(named.values()), 0))
    if " › " in text or " worker" in text[:2000]:
        for number, word in _PLAYWRIGHT.findall(text):
            counts[_WORDS[word]] += int(number)
    if not counts and "\nBUILD SUCCESSFUL" in text:  # Gradle gives counts only when a test fails
        counts.update(word.lower() for word in _GRADLE_TEST.findall(text))
    return counts


def closes_a_run(line: str) -> bool:
    return bool(_CLOSING.match(line))


def _unittest(ran: int, result: str, details: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for word, number in re.findall(r"([a-z][a-z ]{0,30})=(\d{1,9})", details):
        counts[_WORDS.get(word, "failed")] += int(number)
    if result == "FAILED" and not counts["errors"]:
        counts["failed"] = counts["failed"] or 1
    counts["passed"] = max(ran - counts.total(), 0)
    return counts


def _phrase(count: int, word: str) -> str:
    singular = re.sub(r"(error|warning|package)s", r"\1", word)
    return f"{count} {singular if count == 1 else word}"
