"""Which tests of a run failed, and with what error. A new runner is one more row."""

from itertools import pairwise

from ctxsieve.compaction import signals, terminal
from ctxsieve.compaction.tools import go_json
from ctxsieve.text.patterns import lazy_regex

# The line that opens the report of one failure, with the test's name.
_OPENINGS = (
    r"_+ (?:ERROR (?:at \w+ of|collecting) )?([^_ ].*?) _+$",  # pytest
    r"(?:FAIL|ERROR): (\w+) \(",  # unittest
    r"\s*● (?!Console$)(.+)| FAIL +\S+ > (.+)|\(fail\) (.+?)(?: \[.*)?$",  # Jest, Vitest, Bun
    r"\s*not ok \d+ - (.+)",  # TAP
    r"\s*--- FAIL: (\S+)",  # go
    r"---- (\S+) stdout ----",  # cargo
    r"\[ERROR\] (?!Tests run)(\S+) .*<<< (?:FAILURE|ERROR)!",  # Maven
    r"(\S.* > .*) FAILED$",  # Gradle
    r" +Failed (\S.*) \[[^\]]*s\]$",  # dotnet test
    r" *\d+\) (\S.*?)(?: ─+)?$| ✘ (\D.*)",  # RSpec, PHPUnit, Playwright, Mocha
)
_OPENING = lazy_regex("|".join(_OPENINGS))
_SUMMARY = lazy_regex(r"(?:FAILED|ERROR) \S+?::(.+?)(?: - (.+))?$")  # pytest's short one
_STATED = lazy_regex(
    r"E +(\S.*)|[\s│]*((?:[\w.:]*(?:Error|Exception)\b ?:|error: |assertion |Failed asserting).*)"
    r"|\s+(\w+_test\.go:\d+: .*|expect\(.*|expected\b.*)"
)
_REACH = 300  # lines of one report that are searched for its error


def failed_tests(output: str) -> dict[str, str]:
    """Each failed test's name with its error, which is "" where the output does not give one."""
    plain = go_json.printed(output) if go_json.is_events(output) else terminal.plain(output)
    texts = [text[:500] for text in plain.split("\n")]
    openings = {n: found for n, text in enumerate(texts) if (found := _OPENING.match(text))}
    errors: dict[str, str] = {}
    for start, end in pairwise([*openings, len(texts)]):
        found = openings[start]
        report = texts[start + 1 : min(end, start + _REACH)]
        if "--- FAIL" in found[0]:  # with -v, go prints the error above the verdict
            report = texts[max(start - 1, 0) : start] + report
        name = found[found.lastindex or 0].strip()
        errors[name] = errors.get(name) or _error_in(report)
    for summary in filter(None, map(_SUMMARY.match, texts)):
        errors.setdefault(summary[1].replace("::", "."), summary[2] or "")
    return errors


def _error_in(report: list[str]) -> str:
    for index, text in enumerate(report):
        if stated := _STATED.match(text):
            error = stated[stated.lastindex or 0].strip()
            goes_on = error.endswith(":") or error.startswith("expected:")
            return " ".join([error, *report[index + 1 : index + 2]]) if goes_on else error
    lines = [text.strip() for text in report[:8] if text.strip()]
    mentions = signals.error_lines(lines)
    return next((lines[index] for index in mentions if "FAIL" not in lines[index][:8]), "")
