"""Which of a log's requests went through ctxsieve, and what it held back, by the ledger's word.

An agent's log holds what the agent saw, and not what left. Where the ledger has no match, the
request counts as unprotected.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from math import inf

from ctxsieve.agents.logs.run import Request, Run
from ctxsieve.audit.leaks import Sighting
from ctxsieve.audit.steps import BilledStep
from ctxsieve.privacy.placeholders import LOCAL_PATH, PLACEHOLDER
from ctxsieve_protocol.ledger import LedgerEntry

_CLOCK_SLACK, _LONGEST_REPLY = 5, 900  # seconds

Matches = Mapping[int, LedgerEntry]  # by the index of each request's reply


class Protection:
    def __init__(self, entries: Sequence[LedgerEntry], digest: Callable[[str], str]) -> None:
        """`digest` names a value as the ledger's placeholders do."""
        self._digest = digest
        self._unmatched: dict[str, list[LedgerEntry]] = defaultdict(list)
        self._withheld_since: dict[str, float] = {}  # by hash, by source, or for any local path
        for entry in sorted(entries, key=lambda entry: entry.time):
            self._unmatched[entry.session].append(entry)
            for finding in entry.findings:
                stand_in = PLACEHOLDER.fullmatch(finding.placeholder)
                path = LOCAL_PATH if finding.kind == LOCAL_PATH else None
                for name in filter(None, (stand_in and stand_in["hash"], finding.source, path)):
                    self._withheld_since.setdefault(name, entry.time)

    def match(self, run: Run, steps: Sequence[BilledStep]) -> Matches:
        """Each entry stands for one request at most."""
        id = run.side_id or run.session
        sessions = [each for name, each in self._unmatched.items() if id and _is_named(name, id)]
        reported = any(entry.usage for entries in sessions for entry in entries)
        matches = {}
        for step in steps:
            request = step.request
            fitting = (e for entries in sessions for e in entries if _fits(e, request, reported))
            if entry := min(fitting, key=lambda e: abs(e.time - (request.time or 0)), default=None):
                self._unmatched[entry.session].remove(entry)
                matches[step.reply] = entry
        return matches

    def withheld(self, sighting: Sighting, steps: Sequence[BilledStep], matches: Matches) -> bool:
        """Every request that carried it was protected, and a rule held it back from the first."""
        carriers = [step.reply for step in steps if step.reply > sighting.index]
        if not carriers:  # it came after the last request
            return bool(steps) and steps[-1].reply in matches
        if not all(reply in matches for reply in carriers):
            return False
        names = (sighting.value and self._digest(sighting.value), sighting.source, sighting.rule)
        since = min((self._withheld_since.get(name, inf) for name in names if name), default=inf)
        return since <= matches[carriers[0]].time


def _is_named(session: str, id: str) -> bool:
    """The proxy puts the agent's name before the id, and a side agent's own id behind it."""
    main = session.partition("/")[0]
    return id in (session, main) or main.endswith(f"-{id}")


def _fits(entry: LedgerEntry, request: Request, reported: bool) -> bool:
    """By the provider's usage, or by time alone for a harness that records none."""
    if usage := entry.usage:
        prompt = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
        return prompt == request.usage.prompt_tokens
    delay = (request.time or inf) - entry.time
    return not reported and -_CLOCK_SLACK <= delay <= _LONGEST_REPLY
