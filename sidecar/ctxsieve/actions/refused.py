"""The words in which a refused call's reason travels through an agent."""

import re

OPENING = "ctxsieve did not let this call run."
_REASON = re.compile(rf"\W*(?:[Ee]rror\W+)?{re.escape(OPENING)}[^\n]{{0,1500}}\s*")


def is_reason(text: str) -> bool:
    return _REASON.fullmatch(text) is not None


def for_a_person(reason: str) -> str:
    """With no placeholder, and no sign that a shell, JSON or a tag would act on."""
    plain = re.sub(r"\S*(?:SIEVE\\?_|sieve_)\S*|\[ctxsieve: [^\]]*\]", "a placeholder", reason)
    plain = plain.replace(". a placeholder", ". A placeholder")
    return re.sub(r"[^\w .,:;/()=\[\]'-]", "", plain)


def failing_command(reason: str) -> str:
    """It only prints the reason and fails, in each shell."""
    return f'echo "{for_a_person(reason)}" && false'
