"""OpenCode: the document that `opencode export` writes, or the same read from its database."""

from ctxsieve.agents.logs.fields import as_text, call, prose, reasoning, result
from ctxsieve.agents.logs.reader import LogReader, Record
from ctxsieve.cost.prices import Usage
from ctxsieve.providers.usage import tokens
from ctxsieve.transcript import Part, Role


class OpenCodeReader(LogReader):
    agent = "opencode"
    lists = ("messages",)

    @staticmethod
    def fits(head: Record) -> bool:
        return "parts" in head["messages"][0] and "info" in head["messages"][0]

    def open(self, head: Record) -> None:
        info = head.get("info") or {}
        self.run.session = as_text(info.get("parentID") or info.get("id"))
        self.run.side = bool(info.get("parentID"))
        self.run.side_id = as_text(info.get("id")) if self.run.side else ""

    def add(self, record: Record) -> None:
        info, parts = record["info"], record["parts"]
        said = [piece for part in parts for piece in _said(part)]
        if info["role"] != "assistant":
            self.say(Role.USER, said)
            return
        self.say(Role.ASSISTANT, said)
        # A forked session copies messages under new ids, but keeps their times.
        time, usage = (info.get("time") or {}).get("created"), _usage(info.get("tokens") or {})
        self.bill(time and f"{time}{usage}", usage, info.get("modelID"), time)
        for part in parts:
            if part["type"] == "tool":
                state = part["state"]
                output = state.get("output", state.get("error"))
                failed = state.get("status") == "error" or (state.get("metadata") or {}).get("exit")
                self.say(Role.TOOL, result(part["callID"], output, failed))
        if info.get("summary") is True:
            self.restart()
            self.say(Role.USER, said)


def _said(part: Record) -> list[Part]:
    if part["type"] == "tool":
        return [call(part["callID"], part["tool"], part["state"].get("input"))]
    if part["type"] == "reasoning":
        proof = as_text(part.get("metadata"))
        return reasoning(part.get("text"), "ignature" in proof or "Encrypted" in proof)
    return list(prose(part)) if part["type"] == "text" and not part.get("ignored") else []


def _usage(counts: Record) -> Usage:
    cache = counts.get("cache") or {}
    plain, read, written = tokens(counts, "input"), tokens(cache, "read"), tokens(cache, "write")
    output = tokens(counts, "output")
    if tokens(counts, "total") != plain + read + written + output:  # else it holds the reasoning
        output += tokens(counts, "reasoning")
    return Usage(plain, read, written, 0, output)
