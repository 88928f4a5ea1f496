"""Claude Code: JSON Lines, one line for each content block, each repeating its reply's usage."""

from collections.abc import Iterator
from typing import Any

from ctxsieve.agents.logs import fields
from ctxsieve.agents.logs.reader import LogReader, Record
from ctxsieve.agents.logs.run import Request, Run
from ctxsieve.providers.anthropic.billing import charges
from ctxsieve.transcript import Kind, Message, Part, Role

# Bookkeeping, and copies of what other records hold.
_NEVER_SENT = {
    *("summary", "progress", "file-history-snapshot", "queue-operation", "pr-link", "cost-state"),
    *("custom-title", "ai-title", "last-prompt", "agent-name", "permission-mode", "mode", "tag"),
    *("api-request", "api-request-blob", "api-request-route", "atis-latch", "call-started"),
    "tools-used",
}
_SENT_ATTACHMENTS = ("file", "edited_text_file", "nested_memory", "selected_lines_in_ide")


class ClaudeCodeReader(LogReader):
    agent = "claude-code"

    @staticmethod
    def fits(head: Record) -> bool:
        spoken = head.get("type") in ("user", "assistant") and isinstance(head.get("message"), dict)
        marked = not head.keys().isdisjoint(("sessionId", "leafUuid", "messageId"))
        return spoken or (marked and "type" in head and "content" not in head)

    def open(self, head: Record) -> None:
        self.main, self.linked = self.run, False
        self.sides: dict[object, Run] = {}
        self._iterations: set[tuple[object, int]] = set()

    def add(self, record: Record) -> None:
        kind = record.get("type")
        if not self.linked and "parentUuid" in record:
            self.linked, self.main.midway = True, bool(record["parentUuid"])
        if kind == "assistant":
            self._follow(record)
            self._reply(record["message"], record.get("timestamp"))
        elif kind in ("user", "attachment", "system"):
            self._follow(record)
            if kind == "user" and self.keeping:
                self._prompt(record["message"]["content"])
            elif kind == "attachment" and self.keeping:
                self.say(Role.USER, _attached(record))
        elif kind == "api-request-shape":
            self._shape(record["shape"])
        elif kind not in _NEVER_SENT:
            self.unknown(kind)

    def _shape(self, shape: Record) -> None:
        """Only newer versions log the system prompt and tools. A title call has no tools."""
        if self.keeping and shape.get("tools"):
            parts = *fields.schemas(shape["tools"]), *fields.prose(shape.get("system"))
            if len(parts) > len(self.run.preamble.parts):
                self.run.preamble = Message(Role.SYSTEM, parts)

    def _follow(self, record: Record) -> None:
        """Select the run that the record belongs to."""
        session, parent = fields.name(record.get("sessionId")) or "", record.get("parentUuid")
        compacted = record.get("subtype") == "compact_boundary"
        if record.get("isSidechain"):
            # Older versions name no side agent, so its chain of parents identifies it.
            agent = record.get("agentId")
            known = self.sides.pop(agent or parent, None)
            self.run = known or self.begin(session, side=True)
            self.sides[agent or record.get("uuid")] = self.restart() if compacted else self.run
            return
        self.run = self.main
        if compacted:
            self.main = self.restart()
        elif parent is None and session and self.main.session not in ("", session):
            self.main = self.begin()
        # A resumed session's file opens with lines copied from the earlier session.
        self.main.session = session or self.main.session

    def _reply(self, message: Record, time: object) -> None:
        if message.get("model") == "<synthetic>":  # an error notice that no model wrote
            return
        if self.keeping:
            self.say(Role.ASSISTANT, _blocks(message.get("content")), message.get("id"))
        id, charged = message.get("id"), charges({}, message)
        self.bill(id, charged.usage, message.get("model"), time, charged.tier)
        for number, (model, usage) in enumerate(charged.iterations):
            if not id or (id, number) not in self._iterations:  # each block's line repeats them
                self._iterations.add((id, number))
                name = model or self.run.model
                own_id = f"{id}/{number}" if id else ""
                self.record(self.run, Request(own_id, usage, name, fields.instant(time)))

    def _prompt(self, content: Any) -> None:
        said = []
        for block in content if isinstance(content, list) else [content]:
            if isinstance(block, dict) and block.get("type") == "tool_result":
                failed = block.get("is_error")
                self.say(
                    Role.TOOL, fields.result(block["tool_use_id"], block.get("content"), failed)
                )
            else:
                said.append(block)
        self.say(Role.USER, fields.prose(said))


def _attached(record: Record) -> list[Part]:
    """What the harness adds in the user's name, such as a file mentioned with `@`."""
    if "rendered" in record:
        return [
            part for message in record["rendered"] for part in fields.prose(message.get("content"))
        ]
    attachment = record["attachment"]
    if attachment.get("type") not in _SENT_ATTACHMENTS:
        return []
    text = attachment.get("content") or attachment.get("snippet")
    if isinstance(text, dict):
        text = text.get("file", text).get("content")
    return [Part(Kind.TEXT, f"<system-reminder>\n{fields.as_text(text)}\n</system-reminder>")]


def _blocks(content: Any) -> Iterator[Part]:
    for block in content if isinstance(content, list) else [content]:
        kind = block.get("type") if isinstance(block, dict) else None
        if kind == "tool_use":
            yield fields.call(block.get("id"), block.get("name"), block.get("input"))
        elif kind in ("thinking", "redacted_thinking"):
            yield from fields.reasoning(
                block.get("thinking"), block.get("signature") or block.get("data")
            )
        else:
            yield from fields.prose(block)
