"""Gemini CLI: JSON Lines, in which a message is written again each time that it grows.

A reply holds its calls and their results. Older versions kept the same messages in one document.
"""

from collections.abc import Mapping
from pathlib import Path

from ctxsieve.agents.gemini.settings import config_folder
from ctxsieve.agents.logs import fields
from ctxsieve.agents.logs.reader import LogReader, Record
from ctxsieve.errors import ConfigError
from ctxsieve.providers.usage import gross_usage, tokens
from ctxsieve.transcript import Role
from ctxsieve.workspace import stamps

_ANSWER = "functionResponse"


def find_logs(environ: Mapping[str, str]) -> list[Path]:
    """A resumed document lives on as JSON Lines under the same name."""
    found = set(config_folder(environ).glob("tmp/*/chats/**/*.json*"))
    lines = {path for path in found if path.suffix == ".jsonl"}
    documents = {p for p in found if p.suffix == ".json" and p.with_suffix(".jsonl") not in lines}
    return sorted(lines | documents)


def folder_of(log: Path) -> str:
    """The project that it ran in, which is noted beside its `chats`."""
    chats = next(parent for parent in log.parents if parent.name == "chats")
    try:
        return stamps.read_config(chats.with_name(".project_root")).strip()
    except ConfigError:
        return ""


def _is_answer(part: object) -> bool:
    return isinstance(part, dict) and _ANSWER in part


class GeminiReader(LogReader):
    agent = "gemini-cli"

    @staticmethod
    def fits(head: Record) -> bool:
        return "sessionId" in head and "projectHash" in head and "messages" not in head

    def open(self, head: Record) -> None:
        self.run.session = fields.as_text(head["sessionId"])
        self.run.side = head.get("kind") == "subagent"
        self._growing: tuple[int, Record] | None = None  # the newest message, with its line
        self._told: set[object] = set()
        self._unanswered: set[str] = set()

    def add(self, record: Record) -> None:
        if "type" in record:
            self._message(record)
        elif "$set" in record:
            # A checkpoint repeats the history. Only the first has news: the session's context.
            for message in [] if self._told else record["$set"].get("messages", []):
                self._message(message)
        elif not record.keys() & {"sessionId", "$patch", "$rewindTo"}:
            self.unknown(None)

    def close(self) -> None:
        self._tell()
        super().close()

    def _message(self, record: Record) -> None:
        name = record.get("id") or object()
        if self._growing and self._growing[1].get("id") == name:
            self._growing = self._growing[0], record
        elif record["type"] not in ("user", "gemini"):
            if record["type"] not in ("info", "warning", "error"):
                self.unknown(record["type"])
        elif name not in self._told:
            self._tell()
            self._told.add(name)
            self._growing = self.line, record

    def _tell(self) -> None:
        if self._growing is None:
            return
        reading, (self.line, record), self._growing = self.line, self._growing, None
        try:
            (self._reply if record["type"] == "gemini" else self._prompt)(record)
        except (AttributeError, LookupError, TypeError, ValueError):
            self.log.skipped["malformed record"] += 1
        self.line = reading

    def _prompt(self, record: Record) -> None:
        """Results come as a user's message, which mostly repeats what the reply holds."""
        content = record["content"]
        for part in content if isinstance(content, list) else ():
            if _is_answer(part) and (call := part[_ANSWER].get("id")) in self._unanswered:
                self._answer(call, [part], failed="error" in part[_ANSWER]["response"])
        if isinstance(content, list):
            content = [part for part in content if not _is_answer(part)]
        self.say(Role.USER, fields.prose(content))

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
        self._unanswered = {c["id"] for c in made}
        for c in made:
            if c.get("result") or c.get("status") in ("success", "error", "cancelled"):
                self._answer(c["id"], c.get("result") or [], failed=c.get("status") == "error")

    def _answer(self, call: str, parts: list[Record], *, failed: bool) -> None:
        self._unanswered.discard(call)
        answers = [part[_ANSWER].get("response") for part in parts if _is_answer(part)]
        texts = [fields.as_text(a.get("output") or a.get("error") or a) for a in answers if a]
        self.say(Role.TOOL, fields.result(call, texts, failed))


class GeminiDocumentReader(GeminiReader):
    lists = ("messages",)

    @staticmethod
    def fits(head: Record) -> bool:
        return "sessionId" in head and "role" not in head["messages"][0]
