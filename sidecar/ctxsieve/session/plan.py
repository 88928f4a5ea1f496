"""What the pipeline has settled for one request. Rendering, the report and the commit read it."""

from dataclasses import dataclass

from ctxsieve.privacy.redact import Redactor
from ctxsieve.session.attachments import Attached
from ctxsieve.session.compose import Policy
from ctxsieve.session.message import FindingCounts
from ctxsieve.session.state import Prefix
from ctxsieve.transcript import Transcript


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    outgoing: Transcript
    redactor: Redactor
    policy: Policy
    prefix: Prefix  # as it is after `changed`
    changed: list[int]  # the messages that got a new view
    credit: float
    model: str | None
    tier: str | None
    budget: int | None  # in the model's tokens
    deferred: list[str]  # tools' schemas that go out unbilled
    preamble_findings: FindingCounts
    files: Attached
    left_out: int = 0  # the tokens of unused tools, which `outgoing` no longer counts
