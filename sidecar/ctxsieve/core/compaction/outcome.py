"""Whether a command worked, as far as its output shows."""

import re
from dataclasses import dataclass

from ctxsieve.core.actions import Action, Verb
from ctxsieve.core.compaction.envelope import unwrap

_COUNT = re.compile(r"\b\d+ (?:failed|passed)\b")
_ERROR = re.compile(r"^.{0,200}?(?:Error|error):.{0,200}", re.M)


@dataclass(frozen=True, slots=True)
class Outcome:
    failed: bool | None  # None when the output does not show
    exit_code: int | None = None
    is_test: bool = False
    summary: str = ""  # one line: the counts, or the first error


def outcome_of(action: Action, text: str, failed: bool = False) -> Outcome:
    envelope = unwrap(text)
    code = envelope.exit_code
    verdict = True if failed else None if code is None else code != 0
    if action.verb is Verb.SHELL and (counts := _COUNT.findall(envelope.body[-500:])):
        summary = ", ".join(counts)
        return Outcome(verdict or "failed" in summary, code, True, summary)
    error = _ERROR.search(envelope.body) if verdict else None
    return Outcome(verdict, code, False, error[0].strip() if error else "")
