"""Whether a call worked, as far as its result shows."""

import re
from dataclasses import dataclass

from ctxsieve.actions import Action, Verb
from ctxsieve.compaction import signals, terminal
from ctxsieve.compaction.envelope import unwrap
from ctxsieve.compaction.kinds import ContentKind, content_kind
from ctxsieve.compaction.testruns import verdict_of
from ctxsieve.compaction.tools import go_json
from ctxsieve.text.markers import safe_slice
from ctxsieve.text.patterns import lazy_regex

TIMED_OUT = "timed out"

# How tools state the error that stopped them, as opposed to a line that mentions one.
_FATAL = lazy_regex(
    r"(?:E +)?[\w.]{0,80}(?:Error|Exception)(?::|$)|(?:error|fatal|ERROR|panic)(?:\[\w+\])?: "
    r"|\S{1,250}(?::| -) (?:fatal )?error\b|npm (?:ERR!|error) |make(?:\[\d+\])?: \*\*\* "
    r"|.{0,200}: command not found"
)
_REFUSED = lazy_regex(
    r"\s*(?:<tool_use_error>|(?:Error|ERROR)\b|Could not find|Failed to|apply_patch \w+ failed)"
)
_KILLED = lazy_regex(r"</command> timed out|^(?:Error: )?[Cc]ommand timed out", re.M)
_TAG = lazy_regex(r"</?tool_use_error>")
_READ = 200_000  # characters, from each end


@dataclass(frozen=True, slots=True)
class CallOutcome:
    failed: bool | None  # None when the output does not show
    exit_code: int | None = None
    is_test: bool = False
    summary: str = ""  # one line: the counts, or the first error


def outcome_of(action: Action, text: str, failed: bool = False) -> CallOutcome:
    """`failed` is the harness's own flag on the result."""
    envelope, content = unwrap(text), content_kind(action)
    code, body = envelope.exit_code, envelope.body
    if len(body) > 2 * _READ:
        body = f"{safe_slice(body, 0, _READ)}\n{safe_slice(body, len(body) - _READ, len(body))}"
    if ContentKind.LOG not in content:
        # grep and diff exit with 1 to give an answer, not to fail.
        no_match = code == 1 and content & (ContentKind.HITS | ContentKind.DIFF)
        refused = action.verb is not Verb.SHELL and _REFUSED.match(body)
        if failed or refused or (code and not no_match):
            return CallOutcome(True, code, summary=_first_error(body)[0])
        return CallOutcome(None if code is None else False, code)
    body = go_json.printed(body) if go_json.is_events(body) else terminal.plain(body)
    verdict = verdict_of(body)
    if code != 0 and TIMED_OUT in body and _KILLED.search(body):
        return CallOutcome(True, code, verdict is not None, TIMED_OUT)
    if verdict and (verdict.failed or not (failed or code)):
        conclusive = verdict.failed or verdict.passed or code == 0
        return CallOutcome(verdict.failed if conclusive else None, code, True, verdict.summary)
    error, fatal = _first_error(body)
    # A pipeline exits with the code of its last command, whatever became of the first.
    trusted = code is not None and "|" not in action.command
    if failed or code or (fatal and not trusted):
        summary = error or (f"exit code {code}" if code else "")
        return CallOutcome(True, code, verdict is not None, summary)
    return CallOutcome(None if code is None else False, code)


def _first_error(body: str) -> tuple[str, bool]:
    """The line that best names the cause, and whether it states a fatal error."""
    texts = _TAG.sub("", body).split("\n")
    errors = [texts[index].strip() for index in signals.error_lines(texts)]
    fatal = next((text for text in errors if _FATAL.match(text) and not text.endswith(":")), "")
    said = (text.strip() for text in texts if text.strip() not in ("", "ERROR:"))
    line = fatal or next((text for text in errors if not text.endswith(":")), "") or next(said, "")
    return safe_slice(line, 0, 200), bool(fatal)
