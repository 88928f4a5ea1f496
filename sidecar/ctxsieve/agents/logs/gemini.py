"""Gemini CLI: one document, in which a reply holds its calls and their results."""

from ctxsieve.agents.logs.fields import (
    as_text,
    call,
    gross_usage,
    prose,
    reasoning,
    result,
    tokens,
)
from ctxsieve.agents.logs.reader import Reader, Record
from ctxsieve.transcript import Role


class Gemini(Reader):
    agent = "gemini-cli"
    lists = ("messages",)

    @staticmethod
    def fits(head: Record) -> bool:
        return "sessionId" in head and "role" not in head["messages"][0]

    def open(self, head: Record) -> None:
        self.run.session = as_text(head["sessionId"])

    def add(self, record: Record) -> None:
        if record["type"] == "user":
            self.say(Role.USER, prose(record["content"]))
        elif record["type"] == "gemini":
            self._reply(record)
        elif record["type"] not in ("info", "warning", "error"):
            self.unknown(record["type"])

    def _reply(self, record: Record) -> None:
        made = record.get("toolCalls") or []
        thoughts = "\n".join(as_text(t.get("description")) for t in record.get("thoughts") or [])
        calls = [call(c["id"], c["name"], c.get("args")) for c in made]
        self.say(Role.ASSISTANT, [*reasoning(thoughts), *prose(record.get("content")), *calls])
        counts = record.get("tokens") or {}
        prompt = tokens(counts, "input") + tokens(counts, "tool")
        output = tokens(counts, "output") + tokens(counts, "thoughts")
        usage = gross_usage(prompt, tokens(counts, "cached"), 0, output)
        self.bill(record.get("id"), usage, record.get("model"), record.get("timestamp"))
        for c in made:
            answers = [r.get("functionResponse", {}).get("response") for r in c.get("result") or []]
            texts = [as_text(a.get("output") or a.get("error") or a) for a in answers if a]
            self.say(Role.TOOL, result(c["id"], texts, c.get("status") == "error"))
