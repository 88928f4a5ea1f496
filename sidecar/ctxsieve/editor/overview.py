"""One folder's sessions as a person thinks of them: named, and each with its side agents."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from ctxsieve.agents.registry import AGENTS, agent_of_session
from ctxsieve.privacy.redact import Redactor
from ctxsieve.progress.fitting import one_line
from ctxsieve.progress.requests import words_of
from ctxsieve.session.ledger import Ledger
from ctxsieve.session.limits import Limits
from ctxsieve.session.reader import SessionReader, SessionRef
from ctxsieve.session.repository import Sessions
from ctxsieve.session.summary import RaisedAlert
from ctxsieve.store.keys import SessionKeys
from ctxsieve_protocol.base import Alert
from ctxsieve_protocol.ledger import Totals, Usage
from ctxsieve_protocol.privacy import Exposure
from ctxsieve_protocol.timeline import PlacedAlert, SessionOverview

_GOAL_WIDTH = 70
_GREETING = 12  # characters; a request as short as "hi" names no session
_OPENING = 5  # requests in which a goal is looked for
_LATEST_ALERTS = 10
_MADE_UP_NAME = re.compile(r"^(?:proxy|session)-\w*\d\w{5}|[0-9a-f]{8}-[0-9a-f]{4}|[0-9a-f]{12}")


class Family(NamedTuple):
    """A session, and the side agents that work for it."""

    lead: SessionRef
    sides: list[SessionRef]

    @property
    def members(self) -> list[SessionRef]:
        return [self.lead, *self.sides]

    @property
    def updated(self) -> float:
        return max(member.summary.updated for member in self.members)


@dataclass
class Overview:
    folder: str
    sessions: Sessions
    reader: SessionReader
    ledger: Ledger
    limits: Limits
    # An editor asks every second or two, so texts are kept with the state that they came from.
    _goals: dict[SessionKeys, tuple[object, str]] = field(default_factory=dict)
    _lines: dict[SessionKeys, tuple[object, str]] = field(default_factory=dict)

    def families(self) -> list[Family]:
        recent = self.reader.recent()
        leads = {it.keys.owner: Family(it, []) for it in recent if not it.summary.lead}
        for session in recent:
            if session.summary.lead in leads:
                leads[session.summary.lead].sides.append(session)
            elif session.summary.lead:  # whose lead was forgotten, or has sent nothing yet
                leads[session.keys.owner] = Family(session, [])
        return list(leads.values())

    def family(self, name: str) -> Family:
        session = self.reader.find(name)
        families = (it for it in self.families() if it.lead.keys == session.keys)
        return next(families, Family(session, []))

    def describe(self, family: Family) -> SessionOverview:
        (keys, summary), redactor = family.lead, self.sessions.redactor().plain
        raised = (alert for member in family.members for alert in member.summary.alerts)
        latest = sorted(raised, key=lambda alert: alert.time)[-_LATEST_ALERTS:]
        return SessionOverview(
            folder=self.folder,
            session=redactor.text(summary.name).text,
            title=self.title(family.lead, redactor),
            started=self._started(family.lead),
            updated=family.updated,
            model=summary.model,
            line=self._line(family.lead, redactor),
            totals=_summed([member.summary.totals for member in family.members]),
            paused=self.limits.is_paused(keys, summary.lead),
            alerts=[
                Alert(code=it.code, message=redactor.text(it.message).text, index=it.index)
                for it in latest
            ],
            side_agents={
                redactor.text(side.summary.name).text: self.title(side, redactor)
                for side in sorted(family.sides, key=self._started)
            },
        )

    def title(self, session: SessionRef, redactor: Redactor) -> str:
        name = redactor.text(session.summary.name).text
        if session.summary.lead and name.endswith("/auxiliary"):
            return "Titles and summaries"
        if session.summary.lead:
            who = "Side agent"
        elif not _MADE_UP_NAME.search(name):
            who = name  # a harness chose it
        elif agent := agent_of_session(name):
            who = AGENTS[agent].title
        else:
            who = session.summary.model or "Agent"
        goal = one_line(redactor.text(self._goal(session, redactor)).text, _GOAL_WIDTH)
        return f"{who}: {goal}" if goal else who

    def alerts(self, family: Family, since: float = 0) -> Iterator[PlacedAlert]:
        for member in family.members:
            for number, alert in self.ledger.alerts_since(*member, since):
                redactor = self.sessions.redactor().plain
                exposures = self.exposures(member, redactor)
                message = redactor.text(alert.message).text
                exposure = next((it for it in exposures if it.message == message), None)
                yield PlacedAlert(
                    code=alert.code,
                    message=message,
                    index=alert.index,
                    folder=self.folder,
                    lead=redactor.text(family.lead.summary.name).text,
                    title=self.title(family.lead, redactor),
                    session=redactor.text(member.summary.name).text,
                    number=number,
                    time=alert.time,
                    sequence=exposure.requests[0] if exposure else self._began(member.keys, alert),
                    exposure=exposure,
                )

    def exposures(self, session: SessionRef, redactor: Redactor) -> list[Exposure]:
        stored = (it.model_dump() for it in session.summary.exposures)
        return [Exposure.model_validate(redactor.json(it)[0]) for it in stored]

    def _began(self, keys: SessionKeys, alert: RaisedAlert) -> int | None:
        """The first of the requests in a row that held the alert's message."""
        began = alert.sequence
        if not began or alert.index is None:
            return began
        for sequence in range(began - 1, 0, -1):
            entry, _ = self.ledger.request(keys, sequence)
            if entry.purpose == "main":
                if entry.messages <= alert.index:
                    break
                began = sequence
        return began

    def _started(self, session: SessionRef) -> float:
        first = self.ledger.store.get(session.keys.request(1))
        return float(first["entry"]["time"]) if first else session.summary.updated

    def _line(self, session: SessionRef, redactor: Redactor) -> str:
        state = session.summary.head, redactor.version
        if self._lines.get(session.keys, (None,))[0] != state:
            self._lines[session.keys] = state, self.reader.line(session)
        return redactor.text(self._lines[session.keys][1]).text

    def _goal(self, session: SessionRef, redactor: Redactor) -> str:
        """From its first requests, which stay in the store when the agent compacts its history."""
        keys, summary = session
        state = min(summary.totals.requests, _OPENING) or summary.head, redactor.version
        if self._goals.get(keys, (None,))[0] != state:
            records = islice(self.ledger.store.items(keys.ledger), _OPENING)
            heads = [it["sent"]["head"] for _, it in records if "head" in it["sent"]]
            goal = ""
            for asked in self._asked(session, heads or [summary.head]):
                goal = asked if len(asked) > _GREETING else goal or asked
                if len(goal) > _GREETING:
                    break
            self._goals[keys] = state, goal
        return self._goals[keys][1]

    def _asked(self, session: SessionRef, heads: Sequence[str]) -> Iterator[str]:
        for head in heads:
            then = SessionRef(session.keys, session.summary.model_copy(update={"head": head}))
            yield from filter(None, (words_of(it) for it, _ in self.reader.messages(then)))


def _summed(all_totals: Sequence[Totals]) -> Totals:
    def total(name: str) -> float | None:
        known = [value for it in all_totals if (value := getattr(it, name)) is not None]
        return sum(known) if known else None

    counts = "requests", "tokens_before", "tokens_after", "unpriced", "redactions", "spent", "saved"
    usage = {name: sum(getattr(it.usage, name) for it in all_totals) for name in Usage.model_fields}
    return Totals.model_validate(
        {name: total(name) for name in counts}
        | {
            "usage": usage,
            "estimated": any(it.estimated for it in all_totals),
            "estimated_from": sorted({name for it in all_totals for name in it.estimated_from}),
        }
    )
