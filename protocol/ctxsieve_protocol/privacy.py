"""Private paths and variables; redacting and restoring."""

from ctxsieve_protocol.base import Method, Model, Params


class Finding(Model):
    """One redaction, never with its value."""

    kind: str
    """Such as `github-token`, `private-file`, `variable` or `local-path`."""
    placeholder: str
    """What stands in its place."""
    source: str | None = None
    """The private file or variable that it came from."""
    count: int = 1


class RedactParams(Params):
    text: str


class RedactResult(Model):
    text: str
    findings: list[Finding]


REDACT = Method("ctxsieve/text/redact", RedactParams, RedactResult, "Redact a text.")
