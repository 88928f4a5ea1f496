"""ctxsieve's own ledger, as `ctxsieve ledger --json` prints it."""

from ctxsieve.agents.logs.fields import as_text, instant, name
from ctxsieve.agents.logs.reader import LogReader, Record
from ctxsieve.agents.logs.run import Request, Run
from ctxsieve.cost.names import at_tier
from ctxsieve.cost.prices import Usage
from ctxsieve.providers.usage import tokens

_FIELDS = ("input", "cacheRead", "cacheWrite", "cacheWriteHour", "output")


class LedgerReader(LogReader):
    agent = "ctxsieve"
    lists = ("entries", "")

    @staticmethod
    def fits(head: Record) -> bool:
        return {"session", "sequence", "tokens"} <= set((head.get("") or head["entries"])[0])

    def open(self, head: Record) -> None:
        self.sessions: dict[str, Run] = {}
        self.sent: dict[Run, int] = {}
        if omitted := tokens(head, "omitted"):
            self.log.skipped["older request that the export left out"] += omitted

    def add(self, record: Record) -> None:
        session, reported = as_text(record["session"]), record.get("usage")
        if record.get("purpose", "main") == "main":
            run = self.sessions[session] = self.sessions.get(session) or self.begin(session)
        else:  # a one-off view shares no cache with the conversation
            run = self.begin(session, side=True)
        size, rewritten = tokens(record["tokens"], "after"), bool(record.get("rewritten"))
        if reported:
            usage = Usage(*(tokens(reported, f"{field}Tokens") for field in _FIELDS))
        else:
            cached = 0 if rewritten else min(self.sent.get(run, 0), size)
            usage = Usage(0, cached, size - cached)
        self.sent[run] = size
        run.model, time = name(record.get("model")), instant(record.get("time"))
        sequence, dollars = int(record["sequence"]), record.get("spent")
        if dollars is None:
            dollars = (record.get("cost") or {}).get("after")
        request = Request(
            f"{session} {sequence} {time}",
            usage,
            run.model and at_tier(run.model, name(record.get("tier"))),
            time,
            reply=0,
            sequence=sequence,
            estimated=not reported,
            dollars=None if dollars is None else float(dollars),
            rewritten=rewritten,
        )
        self.record(run, request)
        if self.keeping:
            run.ledger.append(record)
