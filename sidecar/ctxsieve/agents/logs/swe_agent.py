"""SWE-agent and mini-swe-agent: chat messages, whose commands are tool calls or bash fences."""

import re

from ctxsieve.agents.logs import fields
from ctxsieve.agents.logs.reader import LogReader, Record
from ctxsieve.agents.logs.run import Request
from ctxsieve.cost.prices import Usage
from ctxsieve.providers.openai_chat.billing import openai_usage
from ctxsieve.providers.usage import tokens
from ctxsieve.transcript import Kind, Part, Role

_FENCE = re.compile(r"^```(?:bash|mswea_bash_command)?[ \t]*\n(.*?)\n```", re.M | re.S)


class MiniSweAgentReader(LogReader):
    agent = "mini-swe-agent"
    lists = ("messages",)
    waiting = ""  # the id given to a fenced command, which the next user message answers

    @staticmethod
    def fits(head: Record) -> bool:
        return str(head.get("trajectory_format")).startswith("mini-swe-agent")

    def add(self, record: Record) -> None:
        role, content = record["role"], record.get("content")
        waiting, self.waiting = self.waiting, ""
        if role == "assistant":
            self.say(Role.ASSISTANT, self._reply(record))
            response = (record.get("extra") or {}).get("response") or {}
            usage = openai_usage(response.get("usage") or {})
            self.bill(response.get("id"), usage, response.get("model"), response.get("created"))
        elif role == "tool":
            id = record.get("tool_call_id") or record["tool_call_ids"][0]
            self.say(Role.TOOL, fields.result(id, content))
        elif role == "user" and waiting:
            self.say(Role.TOOL, fields.result(waiting, content))
        elif role != "exit":
            self.say(Role(role), fields.prose(content))

    def _reply(self, record: Record) -> list[Part]:
        said, calls = list(fields.prose(record.get("content"))), fields.chat_calls(record)
        text = "\n".join(part.text for part in said)
        if calls or len(fenced := _FENCE.findall(text)) != 1:
            return said + calls
        self.waiting = f"command-{len(self.run.messages)}"
        thought = Part(Kind.TEXT, _FENCE.sub("", text).strip())
        return [thought, fields.call(self.waiting, "bash", {"command": fenced[0]})]


class SweAgentReader(MiniSweAgentReader):
    agent = "swe-agent"
    lists = ("history",)

    @staticmethod
    def fits(head: Record) -> bool:
        return "trajectory" in head

    def open(self, head: Record) -> None:
        config = head.get("replay_config")
        if isinstance(config, dict):
            self.run.model = fields.name(config.get("agent", {}).get("model", {}).get("name"))
        # There is only a total, which SWE-agent counts itself and without regard to the cache.
        stats = (head.get("info") or {}).get("model_stats") or {}
        usage = Usage(
            tokens(stats, "tokens_sent"),
            output_tokens=tokens(stats, "tokens_received"),
        )
        if usage.input_tokens:
            count = tokens(stats, "api_calls") or 1
            self.record(self.run, Request("", usage, self.run.model, count=count, estimated=True))
