"""Stops a session that is paused or has reached a spending limit. Its side agents stop with it."""

from dataclasses import dataclass

from ctxsieve.cost.prices import dollars
from ctxsieve.errors import PausedError, SpendLimitError
from ctxsieve.session import alerts
from ctxsieve.session.ledger import Ledger
from ctxsieve.store.keys import SessionKeys
from ctxsieve.workspace import Workspace
from ctxsieve.workspace.policy import policy_file
from ctxsieve.workspace.settings import origin
from ctxsieve_protocol.base import Alert


@dataclass
class Limits:
    ledger: Ledger
    workspace: Workspace

    def admit(self, session: str, parent: str | None = None) -> str | None:
        """Raises unless the session may go on. Gives the owner key of its lead, if it has one."""
        ledger, keys = self.ledger, self.ledger.keys.session(session)
        lead = self._lead(keys, parent)
        if self.is_paused(keys, lead):
            raise PausedError(
                "this session is paused. To go on, resume it in the editor or run "
                "`ctxsieve sessions resume` in its workspace, then send your message again"
            )
        if reason := self._reached(SessionKeys(lead) if lead else keys):
            message = f"Stopped: {reason}."
            ledger.raise_once(keys, Alert(code=alerts.LIMIT_REACHED, message=message))
            raise SpendLimitError(reason)
        return lead

    def is_paused(self, keys: SessionKeys, lead: str | None) -> bool:
        owners = (keys, SessionKeys(lead)) if lead else (keys,)
        return any(self.ledger.store.get(each.paused) for each in owners)

    def pause(self, keys: SessionKeys) -> None:
        self.ledger.store.put(keys.paused, True)

    def resume(self, keys: SessionKeys, lead: str | None) -> None:
        for each in (keys, SessionKeys(lead)) if lead else (keys,):
            self.ledger.store.delete(each.paused)

    def _lead(self, keys: SessionKeys, parent: str | None) -> str | None:
        """The session at the top, since a side agent may start others."""
        if lead := self.ledger.lead_of(keys):
            return lead
        if parent is None:
            return None
        above = self.ledger.keys.session(parent)
        lead = self.ledger.lead_of(above) or above.owner
        return None if lead == keys.owner else lead

    def _reached(self, lead: SessionKeys) -> str | None:
        limits, spend = self.workspace.settings().limits, self.ledger.spend
        if (limit := limits.day_dollars) is not None and _reaches(spent := spend.today(), limit):
            return (
                f"agents have spent {dollars(spent)} today, and the limit is {dollars(limit)}. "
                f"To go on, {self._how_to_raise('day_dollars')}, or wait until midnight"
            )
        if (limit := limits.session_dollars) is not None:
            summary = self.ledger.summary(lead)
            spent = ((summary and summary.totals.spent) or 0) + spend.of_side_agents(lead)
            if _reaches(spent, limit):
                return (
                    f"this session has spent {dollars(spent)}, and its limit is {dollars(limit)}. "
                    f"To go on, {self._how_to_raise('session_dollars')}, or start a new session"
                )
        return None

    def _how_to_raise(self, name: str) -> str:
        file = origin(self.workspace.roots, self.workspace.environ, "limits", name)
        who = "ask your administrator to " if file == policy_file() else ""
        return f"{who}raise {name} under [limits] in {file}"


def _reaches(spent: float, limit: float) -> bool:
    return round(spent, 9) >= limit  # a sum of floats may fall just short
