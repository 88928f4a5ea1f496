"""What limits are held against. It lives in the store, so that all processes add to it."""

import time
from dataclasses import dataclass
from datetime import date

from ctxsieve.store import Store
from ctxsieve.store.keys import SPEND, SessionKeys

_KEPT_SECONDS = 2 * 86_400


@dataclass
class Spend:
    store: Store

    def today(self) -> float:
        """US dollars since local midnight, in every workspace."""
        return float((self.store.get(SPEND) or {}).get(_day(time.time()), 0))

    def of_side_agents(self, lead: SessionKeys) -> float:
        return float(self.store.get(lead.side_spend) or 0)

    def add(self, dollars: float, when: float, lead: str | None) -> None:
        """Call it inside a transaction. `lead` is the session that a side agent works for."""
        if not dollars:
            return
        days = self.store.get(SPEND) or {}
        days[_day(when)] = days.get(_day(when), 0) + dollars
        oldest = _day(time.time() - _KEPT_SECONDS)
        self.store.put(SPEND, {day: spent for day, spent in days.items() if day >= oldest})
        if lead:
            keys = SessionKeys(lead)
            self.store.put(keys.side_spend, self.of_side_agents(keys) + dollars)


def _day(when: float) -> str:
    return date.fromtimestamp(max(when, 0)).isoformat()
