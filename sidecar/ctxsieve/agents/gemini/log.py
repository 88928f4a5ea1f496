"""Gemini CLI: one document, in which a reply holds its calls and their results."""

from ctxsieve.agents.logs import fields
from ctxsieve.agents.logs.reader import LogReader, Record
from ctxsieve.providers.usage import gross_usage, tokens
from ctxsieve.transcript import Role


class GeminiReader(LogReader):
    agent = "gemini-cli"
    lists = ("messages",)

    @staticmethod
    def fits(head: Record) -> bool:
        return "sessionId" in head and "role" not in head["messages"][0]

    def open(self, head: Record) -> None:
        self.run.session = fields.as_text(head["sessionId"])

    def add(self, record: Record) -> None:
        if record["type"] == "user":
            self.say(Role.USER, fields.prose(record["content"]))
        elif record["type"] == "gemini":
            self._reply(record)
        elif record["type"] not in ("info", "warning", "error"):
            self.unknown(record["type"])

    def _reply(self, record: Record) -> None:
        made = record.get("toolCalls") or []
        thoughts = "\n".join(
            fields.as_text(t.get("description")) for t in record.get("thoughts") or []
        )
        calls = [fields.call(c["id"], c["name"], c.get("args")) for c in made]
        self.say(
            Role.ASSISTANT,
            [*fields.reasoning(thoughts), *fields.prose(record.get("content")), *calls],
        )
        counts = record.get("tokens") or {}
        prompt = tokens(counts, "input") + tokens(counts, "tool")
        output = tokens(counts, "output") + tokens(counts, "thoughts")
        usage = gross_usage(prompt, tokens(counts, "cached"), 0, output)
        self.bill(record.get("id"), usage, record.get("model"), record.get("timestamp"))
        for c in made:
            answers = [r.get("functionResponse", {}).get("response") for r in c.get("result") or []]
            texts = [fields.as_text(a.get("output") or a.get("error") or a) for a in answers if a]
            self.say(Role.TOOL, fields.result(c["id"], texts, c.get("status") == "error"))
