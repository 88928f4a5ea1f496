"""ctxsieve's own ledger, as `ctxsieve ledger --json` prints it."""

from ctxsieve.agents.logs.fields import as_text, instant, name
from ctxsieve.agents.logs.reader import LogReader, Record
from ctxsieve.agents.logs.run import Request, Run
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
        self.sent: dict[str, int] = {}

    def add(self, record: Record) -> None:
        session, reported = as_text(record["session"]), record.get("usage")
        run = self.sessions[session] = self.sessions.get(session) or self.begin(session)
        size = tokens(record["tokens"], "after")
        if reported:
            usage = Usage(*(tokens(reported, f"{field}Tokens") for field in _FIELDS))
        else:
            cached = 0 if record.get("rewritten") else min(self.sent.get(session, 0), size)
            usage = Usage(0, cached, size - cached)
        self.sent[session] = size
        run.model, time = name(record.get("model")), instant(record.get("time"))
        id = f"{session} {record['sequence']} {time}"
        self.record(run, Request(id, usage, run.model, time, 0, estimated=not reported))
        if self.keeping:
            run.ledger.append(record)
