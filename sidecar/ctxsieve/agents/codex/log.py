"""Codex rollouts: JSON Lines of Responses items, with running totals of usage."""

from ctxsieve.agents.logs import fields
from ctxsieve.agents.logs.reader import LogReader, Record
from ctxsieve.providers.usage import gross_usage, tokens
from ctxsieve.transcript import Message, Role

_COUNTS = ("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens")
_KINDS = ("session_meta", "response_item", "event_msg", "turn_context", "token_usage_record")
_NEVER_SENT = ("event_msg", "world_state", "inter_agent_communication_metadata")
_ROLES = {"user": Role.USER, "developer": Role.SYSTEM, "system": Role.SYSTEM}

Counts = tuple[int, ...]


class CodexReader(LogReader):
    agent = "codex"

    @staticmethod
    def fits(head: Record) -> bool:
        return head.get("type") in _KINDS and isinstance(head.get("payload"), dict)

    def open(self, head: Record) -> None:
        self.lineage = ""  # a fork copies its parent's usage under new times
        self.total: Counts = ()
        self.unmatched: tuple[str, Counts] | None = None
        self.turn = 0

    def add(self, record: Record) -> None:
        kind, payload, time = record.get("type"), record.get("payload", {}), record.get("timestamp")
        if kind == "response_item":
            if self.keeping:
                self._item(payload)
        elif kind == "token_count" or (kind == "event_msg" and payload["type"] == "token_count"):
            self._running_total(payload.get("info") or {}, time)
        elif kind == "token_usage_record":
            self._spent(kind, payload.get("response_id"), _counts(payload["usage"]), time)
        elif kind == "turn_context":
            self.run.model = fields.name(payload.get("model")) or self.run.model
        elif kind == "session_meta":
            self._meta(payload)
        elif kind == "compacted":
            self.restart()
            self.say(Role.USER, fields.prose(payload.get("message")))
            for item in payload.get("replacement_history") or []:
                self._item(item)
        elif kind not in _NEVER_SENT:
            self.unknown(kind)

    def _meta(self, meta: Record) -> None:
        self.lineage = fields.as_text(meta.get("forked_from_id") or meta.get("id"))
        if self.run.session:  # the parent's, copied into a fork
            return
        self.run.session = fields.as_text(meta.get("id"))
        base = meta.get("base_instructions") or meta.get("instructions")
        tools = fields.schemas(meta.get("dynamic_tools") or [])
        if self.keeping:
            self.run.preamble = Message(Role.SYSTEM, (*fields.prose(base), *tools))

    def _running_total(self, info: Record, time: object) -> None:
        total = _counts(info.get("total_token_usage") or {})
        if not any(total) or total == self.total:
            return
        grown = tuple(now - before for now, before in zip(total, self.total, strict=False))
        # The first total can be inherited, and a resumed session can start again from zero.
        if not grown or min(grown) < 0:
            grown = _counts(info.get("last_token_usage") or info["total_token_usage"])
        self.total = total
        self._spent("total", self.lineage and f"{self.lineage}{total}", grown, time)

    def _spent(self, source: str, id: object, counts: Counts, time: object) -> None:
        """Newer versions report each request twice: as a record, and in the running total."""
        if self.unmatched and self.unmatched[0] != source and self.unmatched[1] == counts:
            self.unmatched = None
            return
        self.unmatched = source, counts
        self.bill(id, gross_usage(*counts), time=time)
        self.turn += 1

    def _item(self, item: Record) -> None:
        kind, id = item["type"], item.get("call_id") or item.get("id")
        if kind == "message" and item["role"] != "assistant":
            self.turn += 1
            said, preamble = list(fields.prose(item["content"])), self.run.preamble
            # Newer versions send their base instructions as a message.
            self.run.preamble = preamble.with_parts(p for p in preamble.parts if p not in said)
            self.say(_ROLES[item["role"]], said)
        elif kind == "additional_tools":
            self.say(Role.SYSTEM, fields.schemas(item["tools"]))
        elif kind.endswith("_output"):
            self.turn += 1
            self.say(
                Role.TOOL, fields.result(id, item.get("output", fields.as_text(item.get("tools"))))
            )
        elif kind == "message":
            self.say(Role.ASSISTANT, fields.prose(item["content"]), self.turn)
        elif kind == "reasoning":
            summary = "\n".join(part.text for part in fields.prose(item.get("summary")))
            self.say(
                Role.ASSISTANT, fields.reasoning(summary, item.get("encrypted_content")), self.turn
            )
        elif kind.endswith("_call") and item.get("call_id"):
            arguments = item.get("arguments") or item.get("input") or item.get("action")
            tool = item.get("name") or kind.removesuffix("_call")
            self.say(Role.ASSISTANT, [fields.call(id, tool, arguments)], self.turn)
        elif kind not in (
            "web_search_call",
            "compaction",
            "ghost_snapshot",
            "configuration_update",
        ):
            self.unknown(kind)


def _counts(usage: Record) -> Counts:
    return tuple(tokens(usage, key) for key in _COUNTS)
