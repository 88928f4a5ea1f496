"""A provider request body, or a bare list of messages: in one document, or one on each line."""

from ctxsieve import providers
from ctxsieve.agents.logs.reader import LogReader, Record
from ctxsieve.transcript import Role


class PlainReader(LogReader):
    agent = "messages"
    lists = ("messages", "input", "contents", "")

    @staticmethod
    def fits(head: Record) -> bool:
        items = head.get("messages") or head.get("input") or head.get("contents")
        items = items or head.get("") or [head]
        return any(
            "parts" in item
            or (isinstance(item.get("role"), str) and ("content" in item or "tool_calls" in item))
            for item in items[:20]
        )

    def open(self, head: Record) -> None:
        if "" in head or "role" in head:
            return
        format = providers.detect_format(head)
        outside: Record = {key: [] if key in self.lists else value for key, value in head.items()}
        request = providers.parse_request(format, {"messages": []} | outside)
        self.run.preamble, self.run.model = request.preamble, request.model

    def add(self, record: Record) -> None:
        if not self.keeping:
            return
        format = providers.detect_format({"messages": [record]})
        [message] = providers.parse_messages(format, [record])
        # In the Responses format, each call of one reply is an item of its own.
        joins = providers.PROVIDERS[format].splits_replies and message.role is Role.ASSISTANT
        continues = joins and self.run.messages and self.run.messages[-1].role is Role.ASSISTANT
        reply = len(self.run.messages) - (1 if continues else 0)
        self.say(message.role, message.parts, reply, message.wire)
