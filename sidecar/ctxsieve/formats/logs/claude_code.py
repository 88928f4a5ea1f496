"""Claude Code: JSON Lines, one line for each content block, each repeating its reply's usage."""

from collections.abc import Iterator
from typing import Any

from ctxsieve.core.audit.run import Run
from ctxsieve.core.transcript import Part, Role
from ctxsieve.formats.logs.fields import anthropic_usage, call, name, prose, reasoning, result
from ctxsieve.formats.logs.reader import Reader, Record

_NEVER_SENT = {
    *("summary", "progress", "file-history-snapshot", "queue-operation", "attachment", "pr-link"),
    *("custom-title", "ai-title", "last-prompt", "agent-name", "permission-mode", "mode", "tag"),
}


class ClaudeCode(Reader):
    agent = "claude-code"

    @staticmethod
    def fits(head: Record) -> bool:
        spoken = head.get("type") in ("user", "assistant") and isinstance(head.get("message"), dict)
        marked = not head.keys().isdisjoint(("sessionId", "leafUuid", "messageId"))
        return spoken or (marked and "type" in head and "content" not in head)

    def open(self, head: Record) -> None:
        self.main = self.run
        self.sides: dict[object, Run] = {}

    def add(self, record: Record) -> None:
        kind = record.get("type")
        if kind not in ("user", "assistant", "system"):
            if kind not in _NEVER_SENT:
                self.unknown(kind)
            return
        self._follow(record)
        if kind == "assistant":
            self._reply(record["message"], record.get("timestamp"))
        elif kind == "user" and self.keeping:
            self._prompt(record["message"]["content"])

    def _follow(self, record: Record) -> None:
        """Select the run that the record belongs to."""
        session, parent = name(record.get("sessionId")) or "", record.get("parentUuid")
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
        elif parent and not self.main.session:
            self.main.midway = True
        # A resumed session's file opens with lines copied from the earlier session.
        self.main.session = session or self.main.session

    def _reply(self, message: Record, time: object) -> None:
        if message.get("model") == "<synthetic>":  # an error notice that no model wrote
            return
        if self.keeping:
            self.say(Role.ASSISTANT, _blocks(message.get("content")), message.get("id"))
        self.bill(
            message.get("id"),
            anthropic_usage(message.get("usage") or {}),
            message.get("model"),
            time,
        )

    def _prompt(self, content: Any) -> None:
        said = []
        for block in content if isinstance(content, list) else [content]:
            if isinstance(block, dict) and block.get("type") == "tool_result":
                failed = block.get("is_error")
                self.say(Role.TOOL, result(block["tool_use_id"], block.get("content"), failed))
            else:
                said.append(block)
        self.say(Role.USER, prose(said))


def _blocks(content: Any) -> Iterator[Part]:
    for block in content if isinstance(content, list) else [content]:
        kind = block.get("type") if isinstance(block, dict) else None
        if kind == "tool_use":
            yield call(block.get("id"), block.get("name"), block.get("input"))
        elif kind in ("thinking", "redacted_thinking"):
            yield from reasoning(block.get("thinking"), block.get("signature") or block.get("data"))
        else:
            yield from prose(block)
